#pragma once

#include "support/result.h"

#include <kweld/kweld.h>

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <new>

namespace kweld::c_api {

/// Keeps the message for `kweld_last_error`.
kweld_status report(kweld_status status, const char *message) noexcept;
kweld_status report(const Error &error) noexcept;

inline tl::unexpected<Error> invalid(std::string message) {
  return fail(ErrorKind::invalid_argument, std::move(message));
}

/// Runs the body of an entry point, whose `needed` pointers must not be null. Nothing escapes.
template <class Body>
kweld_status enter(std::initializer_list<const void *> needed, Body body) noexcept {
  if (std::ranges::count(needed, nullptr) != 0)
    return report(KWELD_INVALID_ARGUMENT, "a pointer that is required is NULL");
  try {
    const Result<> outcome = body();
    return outcome ? KWELD_OK : report(outcome.error());
  } catch (const std::bad_alloc &) {
    return report(KWELD_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception &error) {
    return report(KWELD_INTERNAL_ERROR, error.what());
  }
}

/// Like `enter`, for a body that gives the content of a new handle. A failure leaves that null.
template <class Handle, class Body>
kweld_status create(Handle **handle, std::initializer_list<const void *> needed,
                    Body body) noexcept {
  if (handle == nullptr)
    return report(KWELD_INVALID_ARGUMENT, "the place for the new handle is NULL");
  *handle = nullptr;
  return enter(needed, [&] {
    return body().map(
        [&](auto content) { *handle = std::make_unique<Handle>(std::move(content)).release(); });
  });
}

/// A struct from a newer header is accepted if the fields that this release lacks are zero.
template <class Sized> Result<> check_size(const Sized &given, const std::string &name) {
  if (given.struct_size < sizeof(Sized))
    return invalid("set " + name + "::struct_size to the size of the struct");
  const auto *bytes = reinterpret_cast<const char *>(&given);
  if (std::any_of(bytes + sizeof(Sized), bytes + given.struct_size, [](char c) { return c != 0; }))
    return fail(ErrorKind::unsupported, name + " uses fields that this release of kweld lacks");
  return {};
}

} // namespace kweld::c_api
