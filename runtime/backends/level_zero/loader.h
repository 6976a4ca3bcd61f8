#pragma once

#include "support/result.h"

#include <level_zero/ze_api.h>

#include <memory>
#include <string_view>
#include <vector>

namespace kweld::level_zero {

struct Functions {
#define KWELD_ZE(name, need) decltype(&::name) name = nullptr;
#include "runtime/backends/level_zero/functions.def"
#undef KWELD_ZE
};

/// Opens the loader and starts its drivers, once. They stay loaded.
Result<> open_loader();

/// In place of the loader, for code that the loader itself calls. The driver has been started.
void use_driver(const Functions &driver);

/// Valid once `open_loader` has succeeded.
const Functions &ze();
const std::vector<ze_driver_handle_t> &drivers();

/// Whether the process's exit has gone so far that the driver may have shut down.
bool driver_is_gone();

/// Keeps the process's exit from shutting the driver down under a background thread.
class ExitDelay {
public:
  ExitDelay();
  ExitDelay(const ExitDelay &) = delete;
  ExitDelay &operator=(const ExitDelay &) = delete;
  ~ExitDelay();
};

tl::unexpected<Error> driver_error(ze_result_t result, std::string_view action);

/// `action` completes the sentence "Level Zero could not ...".
inline Result<> check(ze_result_t result, std::string_view action) {
  if (result == ZE_RESULT_SUCCESS)
    return {};
  return driver_error(result, action);
}

template <auto Destroy> struct Destroyer {
  /// False for a handle that the program lent.
  bool owns = true;

  template <class Handle> void operator()(Handle handle) const {
    if (owns && !driver_is_gone())
      (ze().*Destroy)(handle);
  }
};

template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

/// Calls `get(count, items)` for the count and then for the items, which start as `blank`.
template <class T, class Get>
Result<std::vector<T>> list_of(std::string_view action, Get get, const T &blank = {}) {
  std::uint32_t count = 0;
  KWELD_TRY(check(get(&count, nullptr), action));
  std::vector<T> items(count, blank);
  if (count > 0)
    KWELD_TRY(check(get(&count, items.data()), action));
  items.resize(count);
  return items;
}

} // namespace kweld::level_zero
