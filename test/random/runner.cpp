#include "test/random/runner.h"

#include <optional>
#include <random>

namespace kweld::test {
namespace {

/// Floats between -1 and 1 with all their bits in use, which serve as integers too.
std::vector<unsigned char> initial_bytes(std::uint64_t seed, std::size_t size) {
  std::mt19937 engine(seed);
  std::vector<float> values(size / sizeof(float) + 1);
  for (float &value : values)
    value = static_cast<float>(static_cast<std::int32_t>(engine())) * 0x1p-31F;
  const auto *first = reinterpret_cast<const unsigned char *>(values.data());
  return {first, first + size};
}

property_list properties_of(Lifetime lifetime) {
  if (lifetime == Lifetime::promoted_private)
    return property::promote_private{};
  return lifetime == Lifetime::promoted_local ? property_list(property::promote_local{})
                                              : property_list();
}

detail::work_items items_of(const RandomLaunch &launch) {
  detail::work_items items(1);
  items.dimensions = launch.dimensions;
  items.global = launch.global;
  items.offset = launch.offset;
  items.local = launch.local;
  items.has_local = launch.local[0] != 0;
  return items;
}

} // namespace

/// A buffer or device memory.
class Runner::Storage {
public:
  Storage(queue &owner, const RandomMemory &memory, Bytes initial)
      : queue_(&owner), size_(initial.size()) {
    if (!memory.is_usm) {
      buffer_.emplace(initial.begin(), initial.end(), properties_of(memory.lifetime));
      return;
    }
    usm_.reset(malloc_device<unsigned char>(size_, owner),
               [&owner](unsigned char *pointer) { kweld::free(pointer, owner); });
    owner.copy(initial.data(), usm_.get(), size_).wait();
  }

  void release() {
    buffer_.reset();
    usm_.reset();
  }

  /// Calls `use` with a sub-buffer or a pointer.
  template <class Use> void with(const RandomPointer &pointer, Use use) const {
    if (buffer_)
      use(buffer{*buffer_, id{pointer.offset}, range{pointer.extent}});
    else
      use(usm_.get() + pointer.offset);
  }

  [[nodiscard]] Bytes content() const {
    Bytes bytes(size_);
    if (buffer_)
      std::ranges::copy(host_accessor{*buffer_, read_only}, bytes.begin());
    else
      queue_->copy(usm_.get(), bytes.data(), size_).wait();
    return bytes;
  }

private:
  queue *queue_;
  std::size_t size_;
  std::optional<buffer<unsigned char>> buffer_;
  std::shared_ptr<unsigned char> usm_;
};

const kernel &Runner::built(const PoolKernel &code) {
  if (!kernels_.contains(&code))
    kernels_.emplace(&code, program::from_source(queue_.get_device(), code.source())
                                .get_kernel(std::string("k_") + code.name));
  return kernels_.at(&code);
}

namespace {

template <class T>
void fill_part(handler &group, unsigned char *target, std::size_t size, T value) {
  group.fill(target, value, size / sizeof(T));
}

template <class T>
void fill_part(handler &group, const buffer<unsigned char> &target, std::size_t /*size*/, T value) {
  group.fill(accessor{target.reinterpret<T>(), group}, value);
}

unsigned char *operand(unsigned char *pointer) { return pointer; }
accessor<unsigned char> operand(const buffer<unsigned char> &part) { return accessor{part}; }

template <class Source, class Target>
void copy_part(handler &group, const Source &source, const Target &target, std::size_t size) {
  if constexpr (std::is_pointer_v<Source> && std::is_pointer_v<Target>)
    group.memcpy(target, source, size);
  else
    group.copy(operand(source), operand(target));
}

} // namespace

void Runner::submit(const RandomLaunch &launch, const std::vector<Storage> &memories) {
  const auto with = [&](int which, auto use) {
    memories[launch.pointers[which].memory].with(launch.pointers[which], use);
  };
  const PoolKernel &code = *launch.code;
  const std::size_t size = launch.pointers[0].extent;
  queue_.submit([&](handler &group) {
    if (code.style == Style::fill)
      return with(0, [&](const auto &target) {
        if (code.out_size == 1)
          fill_part(group, target, size, static_cast<unsigned char>(launch.c));
        else
          fill_part(group, target, size, launch.c);
      });
    if (code.style == Style::copy)
      return with(0, [&](const auto &target) {
        with(1, [&](const auto &source) { copy_part(group, source, target, size); });
      });

    for (int i = 0; i < 3; ++i) {
      with(i, [&](const auto &data) { group.set_arg(i, data); });
      group.set_arg(5 + 2 * i, launch.pointers[i].stride);
      group.set_arg(6 + 2 * i, launch.pointers[i].base);
    }
    group.set_arg(3, launch.n);
    if (launch.has_constants)
      group.set_arg(4, constant(launch.c));
    else
      group.set_arg(4, launch.c);
    if (code.has_scratch())
      group.set_arg(11, local_accessor<std::uint32_t>(launch.local[0]));
    group.parallel_for(items_of(launch), built(code));
  });
}

std::vector<Runner::Bytes> Runner::run(const Sequence &sequence, bool fused) {
  std::vector<Storage> memories;
  memories.reserve(sequence.memories.size());
  for (const RandomMemory &memory : sequence.memories)
    memories.emplace_back(queue_, memory,
                          initial_bytes(8 * sequence.seed + memories.size(), memory.size));

  fusion_wrapper fusion(queue_);
  fusion.cancel_fusion();
  if (fused)
    fusion.start_fusion();
  for (const RandomLaunch &launch : sequence.launches)
    submit(launch, memories);
  for (std::size_t i = 0; i < memories.size(); ++i)
    if (sequence.memories[i].lifetime == Lifetime::released)
      memories[i].release();
  if (fusion.is_in_fusion_mode() != fused)
    throw exception(errc::runtime, "the fusion was cancelled");
  fusion
      .complete_fusion(sequence.no_barriers ? property_list(property::no_barriers{})
                                            : property_list())
      .wait();

  std::vector<Bytes> contents(memories.size());
  for (std::size_t i = 0; i < memories.size(); ++i)
    if (sequence.memories[i].lifetime == Lifetime::live)
      contents[i] = memories[i].content();
  return contents;
}

Comparison Runner::compare(const Sequence &sequence) {
  const std::vector<Bytes> unfused = run(sequence, false);
  const statistics before = get_statistics();
  const std::vector<Bytes> fused = run(sequence, true);
  Comparison result{get_statistics() - before, ""};
  for (std::size_t i = 0; i < fused.size() && result.difference.empty(); ++i)
    if (const auto at = std::ranges::mismatch(fused[i], unfused[i]).in1; at != fused[i].end())
      result.difference =
          "m" + std::to_string(i) + " differs at byte " + std::to_string(at - fused[i].begin());
  return result;
}

} // namespace kweld::test
