#pragma once

#include <kweld/export.hpp>

#include <stdexcept>
#include <string>
#include <system_error>

namespace kweld {

enum class errc {
  success = 0,
  runtime,
  accessor,
  nd_range,
  kernel_argument,
  build,
  invalid,
  memory_allocation,
  feature_not_supported,
};

KWELD_API const std::error_category &kweld_category() noexcept;

inline std::error_code make_error_code(errc code) noexcept {
  return {static_cast<int>(code), kweld_category()};
}

class KWELD_API exception : public std::runtime_error {
public:
  exception(std::error_code code, const std::string &message);
  exception(const exception &) = default;
  exception &operator=(const exception &) = default;
  ~exception() override;

  [[nodiscard]] const std::error_code &code() const noexcept { return code_; }
  [[nodiscard]] const std::error_category &category() const noexcept { return code_.category(); }

private:
  std::error_code code_;
};

} // namespace kweld

template <> struct std::is_error_code_enum<kweld::errc> : std::true_type {};
