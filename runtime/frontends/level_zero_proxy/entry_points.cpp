// The functions that the library exports: one for each table that a loader asks a driver for.
#include "runtime/frontends/level_zero_proxy/objects.h"
#include "runtime/record/process.h"
#include "support/warnings.h"

#include <dlfcn.h>
#include <pthread.h>

namespace kweld::proxy {
namespace {

struct Entry {
  std::string_view table;
  std::string_view name;
  void **of_driver = nullptr;
  void *ours = nullptr;
};

/// It is never destroyed, nor is the driver unloaded.
struct Library {
  void *driver = nullptr;
  /// Each table's are in its order.
  std::vector<Entry> entries;
};

const Library &library();

void *function_for(const Entry &entry, void *of_driver) {
  if (!*entry.of_driver)
    *entry.of_driver = of_driver;
  return entry.ours ? entry.ours : pass_through(std::string(entry.name), of_driver);
}

ze_result_t get_function(ze_driver_handle_t driver, const char *name, void **function) {
  const ze_result_t result = next.zeDriverGetExtensionFunctionAddress(driver, name, function);
  if (result != ZE_RESULT_SUCCESS || !*function)
    return result;
  const std::vector<Entry> &entries = library().entries;
  const auto known = std::ranges::find(entries, std::string_view(name), &Entry::name);
  *function =
      known != entries.end() ? function_for(*known, *function) : pass_through(name, *function);
  return result;
}

/// Told that handles carry the driver's own tables, a loader with several drivers would go past us.
ze_result_t describe_driver(ze_driver_handle_t driver, ze_driver_properties_t *properties) {
  const ze_result_t result = next.zeDriverGetProperties(driver, properties);
  if (result == ZE_RESULT_SUCCESS)
    if (auto *handles = find_extension<ze_driver_ddi_handles_ext_properties_t>(
            properties->pNext, ZE_STRUCTURE_TYPE_DRIVER_DDI_HANDLES_EXT_PROPERTIES))
      handles->flags = 0;
  return result;
}

Library *open_driver() {
  const std::string &name = settings().level_zero_driver;
  auto *opened = new Library{dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)};
  if (!opened->driver) {
    warn("KWELD_LEVEL_ZERO_DRIVER: " + std::string(dlerror()));
    return opened;
  }
  if (dlsym(opened->driver, "zeKweldProxyProcAddrTable")) {
    warn("KWELD_LEVEL_ZERO_DRIVER names kweld's proxy, and not the driver behind it");
    opened->driver = nullptr;
    return opened;
  }
  Functions ours{.zeDriverGetProperties = describe_driver,
                 .zeDriverGetExtensionFunctionAddress = get_function};
  for (const auto add : {add_context_calls, add_module_calls, add_event_calls, add_list_calls,
                         add_append_calls, add_launch_calls})
    add(ours);
#define KWELD_ZE_TABLE(api, table)
#define KWELD_ZE_FUNCTION(table, name)                                                             \
  opened->entries.push_back({"ze" #table, #name, reinterpret_cast<void **>(&next.name),            \
                             reinterpret_cast<void *>(ours.name)});
#include "tables.def"
  objects = new Objects;
  pthread_atfork(nullptr, nullptr, [] { objects = new Objects; });
  record::begin_process();
  return opened;
}

const Library &library() {
  static const Library *const only = open_driver();
  return *only;
}

/// The loader's table may be longer or shorter than the headers', so only what the driver writes
/// for that version is written.
ze_result_t fill_table(const std::string &api, const std::string &name, ze_api_version_t version,
                       void **table) {
  if (!library().driver)
    return ZE_RESULT_ERROR_UNINITIALIZED;
  const auto fill = reinterpret_cast<ze_result_t (*)(ze_api_version_t, void **)>(
      dlsym(library().driver, (api + "Get" + name + "ProcAddrTable").c_str()));
  std::array<void *, 256> functions{};
  const ze_result_t result = fill ? fill(version, functions.data()) : ZE_RESULT_SUCCESS;
  const std::vector<Entry> &entries = library().entries;
  const std::string prefix = api + name;
  const std::span known(std::ranges::find(entries, prefix, &Entry::table),
                        std::ranges::count(entries, prefix, &Entry::table));
  for (std::size_t i = 0; i < functions.size(); ++i)
    if (functions[i])
      table[i] = i < known.size()
                     ? function_for(known[i], functions[i])
                     : pass_through(prefix + " function " + std::to_string(i + 1), functions[i]);
  return result;
}

} // namespace
} // namespace kweld::proxy

#define KWELD_ZE_FUNCTION(table, name)
#define KWELD_ZE_TABLE(api, name)                                                                  \
  extern "C" [[gnu::visibility("default")]] ze_result_t api##Get##name##ProcAddrTable(             \
      ze_api_version_t version, void **table) {                                                    \
    return kweld::proxy::fill_table(#api, #name, version, table);                                  \
  }
#include "tables.def"

/// Only marks this library.
extern "C" [[gnu::visibility("default")]] void zeKweldProxyProcAddrTable() {}
