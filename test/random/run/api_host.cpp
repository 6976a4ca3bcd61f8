#include "test/random/run/host.h"
#include "test/random/run/oclgrind_log.h"

#include <kweld/kweld.hpp>

#include <algorithm>
#include <bit>
#include <optional>

namespace kweld::test {
namespace {

property_list properties_of(Lifetime lifetime) {
  if (lifetime == Lifetime::promoted_private)
    return property::promote_private{};
  return lifetime == Lifetime::promoted_local ? property_list(property::promote_local{})
                                              : property_list();
}

detail::work_items items_of(const Range &range) {
  detail::work_items items(1);
  items.dimensions = static_cast<int>(range.dimensions);
  items.global = range.global;
  items.offset = range.offset;
  items.local = range.local;
  items.has_local = range.local[0] != 0;
  return items;
}

/// Calls `use` with the bytes as an array, since the API takes values by their type.
template <std::size_t Size = 32, class Use> void as_array(const Bytes &bytes, Use use) {
  if (bytes.size() == Size) {
    std::array<unsigned char, Size> array{};
    std::ranges::copy(bytes, array.begin());
    use(array);
  } else if constexpr (Size > 1) {
    as_array<Size - 1>(bytes, use);
  } else {
    throw std::runtime_error("a value has " + std::to_string(bytes.size()) + " bytes");
  }
}

/// A buffer or device memory.
class Storage {
public:
  Storage(queue &owner, const Memory &memory) : queue_(&owner), size_(memory.size) {
    const Bytes initial = memory.initial_bytes();
    if (!memory.is_usm || !owner.get_device().has(aspect::usm_device_allocations)) {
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
  template <class Use> void with(const Argument &pointer, Use use) const {
    if (buffer_)
      use(buffer{*buffer_, id{pointer.offset}, range{pointer.size}});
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

void set_transfer(handler &group, const Command &command, const std::vector<Storage> &memories) {
  const Argument &to = command.arguments.at(0);
  const Argument &from = command.arguments.at(1);
  memories[to.memory].with(to, [&](const auto &target) {
    if (command.kind == Command::Kind::copy)
      memories[from.memory].with(
          from, [&](const auto &source) { copy_part(group, source, target, to.size); });
    else
      as_array(from.bytes, [&](const auto &pattern) {
        if constexpr (std::has_single_bit(sizeof(pattern)))
          fill_part(group, target, to.size, pattern);
      });
  });
}

void set_arguments(handler &group, const Command &command, const std::vector<Storage> &memories) {
  for (int i = 0; const Argument &argument : command.arguments) {
    const auto set = [&](const auto &value) { group.set_arg(i, value); };
    if (argument.kind == Argument::Kind::pointer)
      memories[argument.memory].with(argument, set);
    else if (argument.kind == Argument::Kind::local)
      set(local_accessor<unsigned char>(argument.size));
    else if (argument.kind == Argument::Kind::constant)
      as_array(argument.bytes, [&](const auto &value) { set(constant(value)); });
    else
      as_array(argument.bytes, set);
    ++i;
  }
}

class ApiHost final : public Host {
public:
  [[nodiscard]] Limits limits() const override {
    return {.has_double = queue_.get_device().has(aspect::fp64)};
  }

  Outcome run(const std::vector<Source> &sources, const Sequence &sequence, bool fused) override {
    std::vector<Storage> memories;
    memories.reserve(sequence.memories.size());
    for (const Memory &memory : sequence.memories)
      memories.emplace_back(queue_, memory);

    const statistics before = get_statistics();
    fusion_wrapper fusion(queue_);
    fusion.cancel_fusion();
    if (fused)
      fusion.start_fusion();
    for (const Command &command : sequence.commands) {
      submit(sources, command, memories);
      for (const std::size_t memory : released_after(sequence, command))
        memories[memory].release();
    }
    if (fusion.is_in_fusion_mode() != fused)
      throw std::runtime_error("the fusion was cancelled");
    fusion.complete_fusion(sequence.no_barriers ? property_list(property::no_barriers{})
                                                : property_list());
    queue_.wait();

    const statistics counts = get_statistics() - before;
    Outcome outcome{std::vector<Bytes>(memories.size()), counts.kernels_launched};
    for (const auto &[reason, times] : counts.refusals)
      outcome.refusals.insert(reason);
    for (std::size_t i = 0; i < memories.size(); ++i)
      if (sequence.memories[i].lifetime == Lifetime::live)
        outcome.contents[i] = memories[i].content();
    outcome.reports = log_.take();
    return outcome;
  }

private:
  void submit(const std::vector<Source> &sources, const Command &command,
              const std::vector<Storage> &memories) {
    if (command.kind != Command::Kind::kernel) {
      queue_.submit([&](handler &group) { set_transfer(group, command, memories); });
      return;
    }
    const kernel code = built(sources[command.source]).get_kernel(command.kernel);
    queue_.submit([&](handler &group) {
      set_arguments(group, command, memories);
      group.parallel_for(items_of(command.range), code);
    });
  }

  const program &built(const Source &source) {
    if (!programs_.contains(source))
      programs_.emplace(source,
                        program::from_source(queue_.get_device(), source.text(), source.options));
    return programs_.at(source);
  }

  OclgrindLog log_;
  queue queue_{{property::queue::enable_fusion{}, property::queue::in_order{}}};
  std::map<Source, program> programs_;
};

} // namespace

std::unique_ptr<Host> make_api_host() { return std::make_unique<ApiHost>(); }

} // namespace kweld::test
