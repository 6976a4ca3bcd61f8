#pragma once

#include <tl/expected.hpp>

#include <string>
#include <utility>

namespace kweld {

enum class ErrorKind {
  invalid_argument,
  build_failed,
  kernel_argument,
  no_device,
  unsupported,
  out_of_memory,
  device_lost,
  driver,
  compiler_unavailable,
  damaged,
  io,
};

struct Error {
  ErrorKind kind;
  std::string message;
  /// The driver's own error code, where a driver reported the failure.
  int driver_code = 0;
};

template <class T = void> using Result = tl::expected<T, Error>;

inline tl::unexpected<Error> fail(ErrorKind kind, std::string message, int driver_code = 0) {
  return tl::unexpected<Error>(Error{kind, std::move(message), driver_code});
}

} // namespace kweld

/// Returns the error of a Result from the enclosing function, if it holds one.
#define KWELD_TRY(...)                                                                             \
  do {                                                                                             \
    if (auto &&kweld_tried = (__VA_ARGS__); !kweld_tried)                                          \
      return ::tl::unexpected<::kweld::Error>(kweld_tried.error());                                \
  } while (false)

/// Like KWELD_TRY, and moves the value on: `KWELD_ASSIGN(auto text, read_file(path));`.
/// It is several statements, so it needs braces under an `if` or a loop.
#define KWELD_ASSIGN(declaration, ...)                                                             \
  KWELD_ASSIGN_THROUGH(KWELD_JOIN(kweld_result_, __COUNTER__), declaration, __VA_ARGS__)

#define KWELD_ASSIGN_THROUGH(result, declaration, ...)                                             \
  auto result = (__VA_ARGS__);                                                                     \
  if (!result)                                                                                     \
    return ::tl::unexpected<::kweld::Error>(std::move(result).error());                            \
  declaration = *std::move(result)

#define KWELD_JOIN(a, b) KWELD_JOIN_EXPANDED(a, b)
#define KWELD_JOIN_EXPANDED(a, b) a##b
