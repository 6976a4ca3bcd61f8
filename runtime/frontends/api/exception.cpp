#include "runtime/frontends/api/errors.h"

namespace kweld {
namespace {

class Category : public std::error_category {
public:
  [[nodiscard]] const char *name() const noexcept override { return "kweld"; }

  [[nodiscard]] std::string message(int code) const override {
    switch (static_cast<errc>(code)) {
    case errc::success:
      return "success";
    case errc::runtime:
      return "runtime error";
    case errc::accessor:
      return "conflicting access";
    case errc::nd_range:
      return "invalid nd-range";
    case errc::kernel_argument:
      return "invalid kernel argument";
    case errc::build:
      return "the program does not build";
    case errc::invalid:
      return "invalid use";
    case errc::memory_allocation:
      return "out of memory";
    case errc::feature_not_supported:
      return "feature not supported";
    }
    return "unknown error";
  }
};

errc code_of(ErrorKind kind) {
  switch (kind) {
  case ErrorKind::invalid_argument:
    return errc::invalid;
  case ErrorKind::build_failed:
  case ErrorKind::damaged:
    return errc::build;
  case ErrorKind::kernel_argument:
    return errc::kernel_argument;
  case ErrorKind::unsupported:
    return errc::feature_not_supported;
  case ErrorKind::out_of_memory:
    return errc::memory_allocation;
  default:
    return errc::runtime;
  }
}

} // namespace

const std::error_category &kweld_category() noexcept {
  static const Category category;
  return category;
}

exception::exception(std::error_code code, const std::string &message)
    : std::runtime_error(message), code_(code) {}

exception::~exception() = default;

void detail::raise(const Error &error) { throw exception(code_of(error.kind), error.message); }

std::size_t detail::checked_product(std::size_t left, std::size_t right) {
  std::size_t product = 0;
  if (__builtin_mul_overflow(left, right, &product))
    throw exception(errc::invalid, "the size " + std::to_string(left) + " x " +
                                       std::to_string(right) + " is too large");
  return product;
}

} // namespace kweld
