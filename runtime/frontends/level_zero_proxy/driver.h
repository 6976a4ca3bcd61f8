#pragma once

#include <level_zero/ze_api.h>

#include <string>
#include <string_view>

// Each kind of object has a file, NAME_calls.cpp, which names the functions that it serves.

namespace kweld::proxy {

/// The core's functions, as far as the headers know them.
struct Functions {
#define KWELD_ZE_TABLE(api, table)
#define KWELD_ZE_FUNCTION(table, name) decltype(&::name) name = nullptr;
#include "tables.def"
};

/// The real driver's. Those that it lacks are null.
inline Functions next;

/// The function of the driver's that a call is meant for.
template <class Function> struct Callee {
  std::string_view name;
  Function function;

  ze_result_t operator()(auto... arguments) const { return function(arguments...); }
};

/// Makes `handler(callee, arguments...)` our entry for a function.
#define KWELD_SERVE(ours, name, handler)                                                           \
  (ours).name = [](auto... arguments) { return handler(Callee{#name, next.name}, arguments...); }

void add_context_calls(Functions &ours);
void add_module_calls(Functions &ours);
void add_event_calls(Functions &ours);
void add_list_calls(Functions &ours);
void add_append_calls(Functions &ours);
void add_launch_calls(Functions &ours);

/// What a program gets in place of a function of the driver's that we do not serve.
void *pass_through(const std::string &name, void *function);

/// The first structure of that type in a chain of extensions.
template <class Extension> Extension *find_extension(const void *chain, ze_structure_type_t type) {
  const auto *link = static_cast<const ze_base_desc_t *>(chain);
  while (link && link->stype != type)
    link = static_cast<const ze_base_desc_t *>(link->pNext);
  return reinterpret_cast<Extension *>(const_cast<ze_base_desc_t *>(link));
}

} // namespace kweld::proxy
