#pragma once

#include "runtime/frontends/api/internals.h"

#include <kweld/ops.hpp>

namespace kweld::ops {

/// Sizes travel as `int`, and kernels step a little past them.
inline constexpr std::size_t max_dimension = std::size_t{1} << 30;

inline std::size_t divided_up(std::size_t count, std::size_t step) {
  return (count + step - 1) / step;
}
inline std::size_t rounded_up(std::size_t count, std::size_t step) {
  return divided_up(count, step) * step;
}

/// An operand that has been checked. It must not outlive the `operand`.
struct Array {
  [[nodiscard]] bool is_aligned_to(std::size_t elements) const {
    return offset % (elements * given->element_size) == 0;
  }
  void pass_to(handler &cgh, int index, bool writes) const;

  const detail::operand_state *given;
  /// One of these two is set, unless the array is empty.
  detail::buffer_state *storage = nullptr;
  Allocation *shared_memory = nullptr;
  /// In bytes, within the buffer or the allocation.
  std::size_t offset = 0;
  std::size_t size = 0;
};

/// One call of an operation. Its checks throw `errc::invalid`, naming it and the operand.
class Call {
public:
  Call(const char *name, queue &commands, std::initializer_list<std::size_t> dimensions);

  /// Comes before any `input`.
  const Array &output(const char *role, const operand &given, std::size_t elements);
  enum class Alias : std::uint8_t { never, in_place };
  Array input(const char *role, const operand &given, std::size_t elements,
              Alias alias = Alias::never) const;

  [[nodiscard]] queue &commands() const { return commands_; }
  [[nodiscard]] const Device &device() const;
  [[nodiscard]] bool is_half() const { return output_.given->element_size == sizeof(half); }
  /// The elements in the widest access that pays on this device.
  [[nodiscard]] std::uint32_t full_width() const;
  /// That, if rows of this length in these arrays start on whole vectors; else 1.
  [[nodiscard]] std::uint32_t width_for(std::size_t length,
                                        std::initializer_list<const Array *> arrays) const;

  /// Launches `code` with the output, then `inputs`, then `values`.
  template <class... Values>
  event launch(const kernel &code, const detail::work_items &items, const Array &out,
               std::initializer_list<const Array *> inputs, const Values &...values) const {
    return commands_.submit([&](handler &cgh) {
      int index = 0;
      out.pass_to(cgh, index++, true);
      for (const Array *input : inputs)
        input->pass_to(cgh, index++, false);
      (cgh.set_arg(index++, values), ...);
      cgh.parallel_for(items, code);
    });
  }

  [[noreturn]] void reject(const std::string &problem) const;

private:
  Array resolve(const char *role, const operand &given, std::size_t elements) const;

  const char *name_;
  queue &commands_;
  Array output_{};
};

} // namespace kweld::ops
