#include "runtime/compile/stored_compiler.h"

#include "runtime/config/settings.h"
#include "runtime/config/stats.h"
#include "support/files.h"
#include "support/warnings.h"

#include <algorithm>
#include <cstdlib>

namespace kweld {
namespace {

constexpr std::size_t longest_label = 200;

/// What the compiler or a driver made of one input for one device.
struct ProductKey {
  std::string kind;
  Digest compiler;
  Digest device;
  Digest input;
};

/// An entry that lacks only its label and payload.
cache::Entry blank_entry(const ProductKey &product) {
  return {.key = digest_of(encode(product)), .compiler = product.compiler, .kind = product.kind};
}

cache::Entry blank_binary_entry(const Digest &compiler, const Device &device,
                                const DeviceCode &code) {
  return blank_entry({"binary", compiler, digest_of(device), digest_of(encode(code))});
}

cache::Entry blank_inspection_entry(const Digest &compiler, const Device &device,
                                    const Program &program) {
  return blank_entry({"inspection", compiler, digest_of(device), digest_of(program)});
}

template <class Item>
std::string label_from(const std::vector<Item> &items, std::string Item::*name) {
  std::string label;
  for (const Item &item : items) {
    if (label.size() > longest_label)
      return label + " ...";
    if (!(item.*name).empty())
      label += (label.empty() ? "" : " ") + item.*name;
  }
  return label;
}

bool is_unchanged(const IncludedFile &file) {
  const Result<std::string> now = read_file(file.path);
  return file.content ? now && *now == *file.content : !now;
}

bool still_describes(const Inspection &inspection, const Program &program) {
  return inspection.includes.size() == program.units.size() &&
         std::ranges::all_of(inspection.includes, [](const std::vector<IncludedFile> &files) {
           return std::ranges::all_of(files, is_unchanged);
         });
}

/// Fills `value` from a stored entry that `suits`, or else from `compile`.
template <class T, class Suits, class Compile, class Label>
Result<cache::Origin> load_or_compile(cache::TieredStore &store, cache::Entry entry, T &value,
                                      const Suits &suits, const Compile &compile,
                                      const Label &label) {
  const Digest key = entry.key;
  const auto accept = [&](const std::string &payload) {
    value = {};
    return Decoder(payload).read_whole(value) && suits();
  };
  return store.obtain(key, accept, [&]() -> Result<cache::Entry> {
    KWELD_ASSIGN(value, compile());
    entry.label = label();
    entry.payload = encode(value);
    return std::move(entry);
  });
}

std::string default_cache_directory() {
  if (const char *base = std::getenv("XDG_CACHE_HOME"); base && base[0] == '/')
    return std::string(base) + "/kweld";
  const char *home = std::getenv("HOME");
  return home && home[0] == '/' ? std::string(home) + "/.cache/kweld" : "";
}

} // namespace

Result<Inspection> StoredCompiler::inspect(const Program &program, const Device &device) {
  Inspection inspection;
  KWELD_TRY(load_or_compile(
      *store_, blank_inspection_entry(build_id(), device, program), inspection,
      [&] { return still_describes(inspection, program); },
      [&] { return service_->inspect(program, device); },
      [&] { return label_from(inspection.kernels, &KernelSignature::name); }));
  return inspection;
}

Result<DeviceCode> StoredCompiler::translate(const Program &program, const Device &device) {
  DeviceCode code;
  KWELD_TRY(load_or_compile(
      *store_, blank_entry({"translation", build_id(), digest_of(device), digest_of(program)}),
      code, [&] { return code.format == device.format; },
      [&] { return service_->translate(program, device); }, [&] { return device.name; }));
  return code;
}

Result<Plan> StoredCompiler::fuse(const FusionJob &job) {
  const auto compile = [&] {
    Result<Plan> compiled = service_->fuse(job);
    if (compiled)
      count(Counter::compilations);
    return compiled;
  };
  // A plan with its IR is for one run's eyes, and the key does not tell it from the others.
  if (job.keep_ir)
    return compile();

  Plan plan;
  KWELD_ASSIGN(const cache::Origin origin,
               load_or_compile(
                   *store_, {plan_key(job.request, job.variant), job.request.compiler, "plan"},
                   plan, [&] { return check_plan(plan, job.request).has_value(); }, compile,
                   [&] { return label_from(job.request.launches, &LaunchShape::kernel); }));
  if (origin != cache::Origin::made)
    count(origin == cache::Origin::disk ? Counter::disk_hits : Counter::shared_hits);
  return plan;
}

std::optional<Plan> StoredCompiler::plan_on_disk(const Request &request, std::uint32_t variant) {
  auto plan = load<Plan>(plan_key(request, variant));
  return plan && check_plan(*plan, request) ? std::move(plan) : std::nullopt;
}

std::optional<Inspection> StoredCompiler::inspection_on_disk(const Program &program,
                                                             const Device &device) {
  auto stored = load<Inspection>(blank_inspection_entry(build_id(), device, program).key);
  return stored && still_describes(*stored, program) ? std::move(stored) : std::nullopt;
}

std::optional<std::string> StoredCompiler::load_binary(const Device &device,
                                                       const DeviceCode &code) {
  return store_->load(blank_binary_entry(build_id(), device, code).key);
}

void StoredCompiler::save_binary(const Device &device, const DeviceCode &code, std::string binary) {
  cache::Entry entry = blank_binary_entry(build_id(), device, code);
  entry.label = device.name;
  entry.payload = std::move(binary);
  store_->save(entry);
}

cache::Options cache_options(const Settings &settings) {
  constexpr std::uint64_t one_hour = 3'600'000;
  return {
      .directory = settings.cache_dir.empty() ? default_cache_directory() : settings.cache_dir,
      .max_bytes = settings.cache_size,
      .shared = {.url = settings.cache_url,
                 .secret = settings.cache_secret,
                 .ca_file = settings.cache_ca_file,
                 .read_only = settings.cache_read_only,
                 .timeout = std::chrono::milliseconds(std::min(settings.cache_timeout, one_hour))}};
}

std::shared_ptr<StoredCompiler> make_stored_compiler(std::shared_ptr<Compiler> service) {
  auto store = std::make_shared<cache::TieredStore>(
      settings().fusion_caching ? cache_options(settings()) : cache::Options{},
      [](const std::string &message) { warn_once(message, message); });
  return std::make_shared<StoredCompiler>(std::move(service), std::move(store));
}

} // namespace kweld
