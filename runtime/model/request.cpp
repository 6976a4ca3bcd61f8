#include "runtime/model/request.h"

#include "runtime/model/encoding.h"

#include <algorithm>
#include <bitset>

namespace kweld {
namespace {

/// Fills one `BoundRequest`, launch by launch.
class Describer {
public:
  Describer(const Batch &batch, BoundRequest &bound) : batch_(batch), bound_(bound) {}

  void describe(const Launch &launch, LaunchShape &shape) {
    const NdRange &range = launch.range;
    shape.operation = launch.operation;
    shape.program = launch.kernel ? number_of(*launch.kernel) : 0;
    shape.kernel.assign(launch.kernel ? std::string_view(launch.kernel->name()) : "");
    shape.dimensions = range.dimensions;
    shape.global_at = pack(range.global.data(), range.dimensions);
    shape.offset_at.reset();
    shape.local_at.reset();
    if (range.offset != Extent{})
      shape.offset_at = pack(range.offset.data(), range.dimensions);
    if (range.has_local())
      shape.local_at = pack(range.local.data(), range.dimensions);
    shape.arguments.resize(launch.arguments.size());
    for (std::size_t i = 0; i < launch.arguments.size(); ++i)
      shape.arguments[i] = describe(launch.arguments[i]);
  }

private:
  ArgumentShape describe(const Argument &argument) {
    ArgumentShape shape;
    shape.kind = argument.kind;
    shape.promotion = argument.promotion;
    if (argument.kind == ArgumentKind::pointer)
      shape.pointer = describe(*argument.memory, argument.amount);
    if (argument.kind == ArgumentKind::local)
      shape.value = {pack(&argument.amount, 1), sizeof(argument.amount)};
    if (argument.kind != ArgumentKind::value)
      return shape;

    shape.value = {end_of_values(), static_cast<std::uint32_t>(argument.bytes.size())};
    bound_.values += argument.bytes;
    for (const EmbeddedPointer &pointer : argument.embedded)
      shape.embedded.push_back({pointer.position, describe(*pointer.memory, pointer.offset)});
    for (const ByteRange &range : argument.constant)
      fix(argument, range, shape.value.position);
    return shape;
  }

  /// Addresses stay out of the key, so that fresh allocations still hit.
  void fix(const Argument &argument, const ByteRange &range, std::uint32_t base) {
    std::vector<FixedValue> &constants = bound_.request.constants;
    for (std::uint32_t at = range.position; at < range.position + range.size; ++at) {
      const auto holds_byte = [&](auto &pointer) { return at - pointer.position < sizeof(void *); };
      if (std::ranges::any_of(argument.embedded, holds_byte))
        continue;
      if (constants.empty() ||
          constants.back().position + constants.back().bytes.size() != base + at)
        constants.push_back({base + at, ""});
      constants.back().bytes += argument.bytes[at];
    }
  }

  PointerShape describe(Memory &memory, std::uint64_t offset) {
    PointerShape shape{number_of(memory), std::nullopt};
    if (offset != 0)
      shape.offset_at = pack(&offset, 1);
    return shape;
  }

  std::uint32_t number_of(Memory &memory) {
    auto &memories = bound_.memories;
    // Searching in vain for each of hundreds of memories would take longer than all the rest.
    auto may_be_known =
        seen_[reinterpret_cast<std::uintptr_t>(&memory) / sizeof(void *) % seen_.size()];
    const auto number = may_be_known ? std::ranges::find(memories, &memory) - memories.begin()
                                     : std::ssize(memories);
    may_be_known = true;
    if (number == std::ssize(memories)) {
      const std::uint64_t size = memory.size();
      const bool dead = std::ranges::find(batch_.dead, &memory) != batch_.dead.end();
      memories.push_back(&memory);
      bound_.request.memories.push_back({pack(&size, 1), dead});
    }
    return static_cast<std::uint32_t>(number);
  }

  std::uint32_t number_of(const Kernel &kernel) {
    auto &digests = bound_.request.programs;
    const auto number = std::ranges::find(digests, kernel.program_digest()) - digests.begin();
    if (number == std::ssize(digests)) {
      digests.push_back(kernel.program_digest());
      bound_.programs.push_back(kernel.program().get());
    }
    return static_cast<std::uint32_t>(number);
  }

  std::uint32_t pack(const std::uint64_t *numbers, std::size_t count) {
    const std::uint32_t position = end_of_values();
    bound_.values.append(reinterpret_cast<const char *>(numbers), count * sizeof(*numbers));
    return position;
  }

  [[nodiscard]] std::uint32_t end_of_values() const {
    return static_cast<std::uint32_t>(bound_.values.size());
  }

  const Batch &batch_;
  BoundRequest &bound_;
  /// By a hash of their addresses.
  std::bitset<8191> seen_;
};

/// Answers whether each part of a request points inside the job.
class JobChecker {
public:
  explicit JobChecker(const FusionJob &job) : job_(job) {}

  [[nodiscard]] bool fits(std::uint64_t position, std::uint64_t size) const {
    return position + size <= job_.sample.size();
  }

  [[nodiscard]] bool is_sound(const LaunchShape &launch) const {
    const std::uint64_t size = std::uint64_t{8} * launch.dimensions;
    return launch.operation <= Operation::copy && launch.dimensions >= 1 &&
           launch.dimensions <= 3 && fits(launch.global_at, size) &&
           fits(launch.offset_at.value_or(0), size) && fits(launch.local_at.value_or(0), size) &&
           (launch.operation != Operation::kernel || launch.program < job_.programs.size()) &&
           std::ranges::all_of(launch.arguments, [&](auto &each) { return is_sound(each); });
  }

private:
  [[nodiscard]] bool is_sound(const PointerShape &pointer) const {
    return pointer.memory < job_.request.memories.size() && fits(pointer.offset_at.value_or(0), 8);
  }

  [[nodiscard]] bool is_sound(const ArgumentShape &argument) const {
    const auto is_inside = [&](const EmbeddedShape &embedded) {
      return is_sound(embedded.pointer) &&
             std::uint64_t{embedded.position} + 8 <= argument.value.size;
    };
    return argument.kind <= ArgumentKind::value && argument.promotion <= Promotion::to_local &&
           (argument.kind != ArgumentKind::pointer || is_sound(argument.pointer)) &&
           (argument.kind != ArgumentKind::local || argument.value.size == 8) &&
           fits(argument.value.position, argument.value.size) &&
           std::ranges::all_of(argument.embedded, is_inside);
  }

  const FusionJob &job_;
};

} // namespace

void describe(const Batch &batch, const Digest &device, const Digest &compiler,
              BoundRequest &bound) {
  Request &request = bound.request;
  request.device = device;
  request.compiler = compiler;
  request.options = batch.options;
  request.programs.clear();
  request.memories.clear();
  request.constants.clear();
  request.launches.resize(batch.launches.size());
  bound.values.clear();
  bound.memories.clear();
  bound.programs.clear();

  Describer describer(batch, bound);
  for (std::size_t i = 0; i < batch.launches.size(); ++i)
    describer.describe(batch.launches[i], request.launches[i]);
  request.values_size = static_cast<std::uint32_t>(bound.values.size());
}

Digest digest_of(const Device &device) { return digest_of(encode(device)); }

Digest plan_key(const Request &request, std::uint32_t variant) {
  return digest_of(encode(request) + encode(variant));
}

Result<> check_job(const FusionJob &job) {
  const Request &request = job.request;
  if (request.launches.size() > max_request_launches)
    return fail(ErrorKind::invalid_argument,
                "a request holds at most " + std::to_string(max_request_launches) + " launches");
  const JobChecker checker(job);
  bool sound =
      job.sample.size() == request.values_size && job.programs.size() == request.programs.size();
  for (const MemoryShape &memory : request.memories)
    sound = sound && checker.fits(memory.size_at, 8);
  for (const LaunchShape &launch : request.launches)
    sound = sound && checker.is_sound(launch);
  for (const FixedValue &constant : request.constants)
    sound = sound && checker.fits(constant.position, constant.bytes.size());
  if (!sound)
    return fail(ErrorKind::damaged, "the request does not match its values and programs");
  return {};
}

} // namespace kweld
