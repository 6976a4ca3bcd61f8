#pragma once

#include "support/result.h"

#include <kweld/exception.hpp>

#include <type_traits>

namespace kweld::detail {

[[noreturn]] void raise(const Error &error);

/// Where errors become exceptions.
template <class T> T checked(Result<T> result) {
  if (!result)
    raise(result.error());
  if constexpr (!std::is_void_v<T>)
    return *std::move(result);
}

/// Throws `errc::invalid` if no `size_t` holds the product.
std::size_t checked_product(std::size_t left, std::size_t right);

} // namespace kweld::detail
