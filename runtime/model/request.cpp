#include "runtime/model/request.h"

#include "runtime/model/encoding.h"

#include <algorithm>
#include <bit>
#include <bitset>

namespace kweld {
namespace {

/// Brings one `BoundRequest` up to date, and writes only the parts of its request that differ.
class Describer {
public:
  Describer(const Batch &batch, BoundRequest &bound) : batch_(batch), bound_(bound) {}

  bool describe(const Digest &device, const Digest &compiler) {
    Request &request = bound_.request;
    set(request.device, device);
    set(request.compiler, compiler);
    set(request.options.no_barriers, batch_.options.no_barriers);
    set(request.options.relaxed_math, batch_.options.relaxed_math);
    set(request.options.exported, batch_.options.exported);
    bound_.memories.clear();
    bound_.programs.clear();
    resize(request.launches, batch_.launches.size());
    for (std::size_t i = 0; i < batch_.launches.size(); ++i)
      describe(batch_.launches[i], request.launches[i]);
    resize(request.programs, bound_.programs.size());
    resize(request.memories, bound_.memories.size());
    resize(request.images, images_);
    set(request.constants, constants_);
    set(request.values_size, end_of_values_);
    bound_.values.resize(end_of_values_);
    return matches_;
  }

private:
  using Position = std::optional<std::uint32_t>;

  template <class Field, class Value> void set(Field &field, const Value &value) {
    if (field == value) [[likely]]
      return;
    field = value;
    matches_ = false;
  }

  template <class Item> void resize(std::vector<Item> &items, std::size_t size) {
    if (items.size() == size) [[likely]]
      return;
    items.resize(size);
    matches_ = false;
  }

  template <class Item> void set_at(std::vector<Item> &items, std::size_t index, const Item &item) {
    resize(items, std::max(items.size(), index + 1));
    set(items[index], item);
  }

  void describe(const Launch &launch, LaunchShape &shape) {
    const NdRange &range = launch.range;
    const auto pack_extent = [&](const Extent &extent) {
      return pack(extent.data(), range.dimensions * sizeof(extent[0]));
    };
    const bool has_offset = (range.offset[0] | range.offset[1] | range.offset[2]) != 0;
    set(shape.operation, launch.operation);
    set(shape.program, launch.kernel ? number_of(*launch.kernel) : 0);
    set(shape.kernel, launch.kernel ? std::string_view(launch.kernel->name()) : "");
    set(shape.dimensions, range.dimensions);
    set(shape.global_at, pack_extent(range.global));
    set(shape.offset_at, has_offset ? pack_extent(range.offset) : Position());
    set(shape.local_at, range.has_local() ? pack_extent(range.local) : Position());
    resize(shape.arguments, launch.arguments.size());
    for (std::size_t i = 0; i < launch.arguments.size(); ++i)
      describe(launch.arguments[i], shape.arguments[i]);
  }

  void describe(const Argument &argument, ArgumentShape &shape) {
    const bool is_value = argument.kind == ArgumentKind::value;
    ByteRange value;
    if (argument.kind == ArgumentKind::local)
      value = {pack(&argument.amount, sizeof(argument.amount)), sizeof(argument.amount)};
    if (is_value || argument.kind == ArgumentKind::sampler)
      value = {pack(argument.bytes.data(), argument.bytes.size()),
               static_cast<std::uint32_t>(argument.bytes.size())};
    set(shape.kind, argument.kind);
    set(shape.promotion, argument.promotion);
    set(shape.value, value);
    set(shape.pointer, argument.kind == ArgumentKind::pointer
                           ? describe(*argument.memory, argument.amount)
                           : PointerShape{});
    resize(shape.embedded, is_value ? argument.embedded.size() : 0);
    if (argument.kind == ArgumentKind::sampler)
      constants_.push_back({value.position, argument.bytes});
    if (!is_value)
      return;
    for (std::size_t i = 0; i < argument.embedded.size(); ++i) {
      const EmbeddedPointer &pointer = argument.embedded[i];
      set(shape.embedded[i],
          EmbeddedShape{pointer.position, describe(*pointer.memory, pointer.offset)});
    }
    for (const ByteRange &range : argument.constant)
      fix(argument, range, value.position);
  }

  /// Addresses stay out of the key, so that fresh allocations still hit.
  void fix(const Argument &argument, const ByteRange &range, std::uint32_t base) {
    for (std::uint32_t at = range.position; at < range.position + range.size; ++at) {
      const auto holds_byte = [&](auto &pointer) { return at - pointer.position < sizeof(void *); };
      if (std::ranges::any_of(argument.embedded, holds_byte))
        continue;
      if (constants_.empty() ||
          constants_.back().position + constants_.back().bytes.size() != base + at)
        constants_.push_back({base + at, ""});
      constants_.back().bytes += argument.bytes[at];
    }
  }

  PointerShape describe(Memory &memory, std::uint64_t offset) {
    const std::uint32_t number = number_of(memory);
    return {number, offset != 0 ? pack(&offset, sizeof(offset)) : Position()};
  }

  std::uint32_t number_of(Memory &memory) {
    auto &memories = bound_.memories;
    // Searching in vain for each of hundreds of memories would take longer than all the rest.
    auto may_be_known =
        seen_[reinterpret_cast<std::uintptr_t>(&memory) / alignof(std::max_align_t) % seen_.size()];
    const auto number = may_be_known ? std::ranges::find(memories, &memory) - memories.begin()
                                     : std::ssize(memories);
    may_be_known = true;
    if (number == std::ssize(memories)) {
      const std::uint64_t size = memory.size();
      const bool dead = std::ranges::find(batch_.dead, &memory) != batch_.dead.end();
      memories.push_back(&memory);
      set_at(bound_.request.memories, number, {pack(&size, sizeof(size)), dead});
      if (const auto &image = memory.image())
        set_at(bound_.request.images, images_++,
               {static_cast<std::uint32_t>(number), image->format,
                pack(image->extent.data(), sizeof(image->extent))});
    }
    return static_cast<std::uint32_t>(number);
  }

  std::uint32_t number_of(const Kernel &kernel) {
    auto &digests = bound_.request.programs;
    const auto known = digests.begin() + std::ssize(bound_.programs);
    const auto number =
        std::find(digests.begin(), known, kernel.program_digest()) - digests.begin();
    if (number == std::ssize(bound_.programs)) {
      set_at(digests, number, kernel.program_digest());
      bound_.programs.push_back(kernel.program().get());
    }
    return static_cast<std::uint32_t>(number);
  }

  std::uint32_t pack(const void *bytes, std::size_t size) {
    if (bound_.values.size() - end_of_values_ < size) [[unlikely]]
      bound_.values.resize(2 * (end_of_values_ + size));
    std::memcpy(bound_.values.data() + end_of_values_, bytes, size);
    return std::exchange(end_of_values_, end_of_values_ + size);
  }

  const Batch &batch_;
  BoundRequest &bound_;
  bool matches_ = true;
  std::uint32_t end_of_values_ = 0;
  std::size_t images_ = 0;
  std::vector<FixedValue> constants_;
  /// By a hash of their addresses.
  std::bitset<4096> seen_;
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
    return argument.kind <= ArgumentKind::sampler && argument.promotion <= Promotion::to_local &&
           (argument.kind != ArgumentKind::pointer || is_sound(argument.pointer)) &&
           (argument.kind != ArgumentKind::local || argument.value.size == 8) &&
           (argument.kind != ArgumentKind::sampler || argument.value.size == 4) &&
           fits(argument.value.position, argument.value.size) &&
           std::ranges::all_of(argument.embedded, is_inside);
  }

  const FusionJob &job_;
};

} // namespace

const ImageShape *Request::image(std::uint32_t memory) const {
  const auto found = std::ranges::find(images, memory, &ImageShape::memory);
  return found == images.end() ? nullptr : &*found;
}

bool describe(const Batch &batch, const Digest &device, const Digest &compiler,
              BoundRequest &bound) {
  return Describer(batch, bound).describe(device, compiler);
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
  for (const auto &[memory, format, extent_at] : request.images)
    sound = sound && memory < request.memories.size() && format.type <= ImageType::volume &&
            std::has_single_bit(format.texel_bytes) && format.texel_bytes <= 16 &&
            checker.fits(extent_at, sizeof(Image::extent));
  for (const LaunchShape &launch : request.launches)
    sound = sound && checker.is_sound(launch);
  for (const FixedValue &constant : request.constants)
    sound = sound && checker.fits(constant.position, constant.bytes.size());
  if (!sound)
    return fail(ErrorKind::damaged, "the request does not match its values and programs");
  return {};
}

} // namespace kweld
