#pragma once

#include <kweld/device.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kweld {
namespace detail {
struct kernel_state;
struct program_state;
} // namespace detail

/// The value of one of a SPIR-V module's specialization constants.
struct specialization_constant {
  template <class T>
    requires std::is_arithmetic_v<T>
  specialization_constant(std::uint32_t spec_id, T value)
      : id(spec_id), bytes(reinterpret_cast<const char *>(&value), sizeof(value)) {}

  std::uint32_t id;
  std::string bytes;
};

class KWELD_API kernel {
public:
  [[nodiscard]] const std::string &get_name() const;

private:
  friend detail::internals;
  explicit kernel(std::shared_ptr<const detail::kernel_state> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::kernel_state> state_;
};

/// Kernels for one device. A fault in the code throws `errc::build`, with the compiler's message.
class KWELD_API program {
public:
  /// `options` are those of clBuildProgram.
  static program from_source(const device &target, std::string_view opencl_c,
                             std::string_view options = "");
  static program from_spirv(const device &target, std::span<const std::byte> module,
                            const std::vector<specialization_constant> &constants = {},
                            std::string_view options = "");

  [[nodiscard]] std::vector<std::string> get_kernel_names() const;
  /// Throws `errc::invalid`, listing the names there are, for an unknown one.
  [[nodiscard]] kernel get_kernel(const std::string &name) const;

private:
  explicit program(std::shared_ptr<const detail::program_state> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::program_state> state_;
};

} // namespace kweld
