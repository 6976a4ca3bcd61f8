#pragma once

#include <level_zero/ze_api.h>

#include <cstdint>
#include <functional>
#include <source_location>
#include <string>
#include <vector>

// A plain Level Zero program's objects. It knows nothing of kweld.

namespace kweld::test::proxy {

using Ints = std::vector<int>;
using Events = std::vector<ze_event_handle_t>;

inline constexpr std::uint32_t group_size = 32;

/// Throws, so that any thread may call it.
void ok(ze_result_t result, std::source_location where = std::source_location::current());

/// A context on the first device of a driver, and the kernels of kernels.cl. It destroys what it
/// made, unless told to earlier.
class Host {
public:
  explicit Host(std::uint32_t driver_index = 0, std::uint32_t length = 1024);
  Host(const Host &) = delete;
  Host &operator=(const Host &) = delete;
  ~Host();

  /// Of a file beside kernels.cl.
  ze_module_handle_t build(const std::string &name, const char *options = "",
                           const ze_module_constants_t *constants = nullptr);
  ze_module_handle_t load(ze_module_format_t format, const std::string &code,
                          const char *options = "",
                          const ze_module_constants_t *constants = nullptr);
  ze_kernel_handle_t kernel(ze_module_handle_t module, const char *name);
  ze_command_list_handle_t immediate_list(bool in_order);
  ze_command_list_handle_t ordinary_list(bool in_order);
  void destroy(ze_command_list_handle_t list);
  /// Of a pool of its own.
  ze_event_handle_t event(ze_event_pool_flags_t flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                          bool counter_based = false);
  /// In the host's memory. Element i is i.
  int *array();
  [[nodiscard]] Ints read(const int *values) const { return {values, values + items}; }
  /// Element i is `slope * i + start`.
  [[nodiscard]] Ints line(int slope, int start) const;

  /// Appends a kernel of the shape of `add`.
  void run(ze_command_list_handle_t list, ze_kernel_handle_t kernel, int *out, const int *in, int k,
           ze_event_handle_t signal = nullptr, Events waits = {}) const;
  void launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
              ze_event_handle_t signal = nullptr, Events waits = {}) const;
  /// Submits a closed list to the queue, with the fence.
  void submit(ze_command_list_handle_t list) const;
  void await_fence() const;

  const std::uint32_t items;
  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t device = nullptr;
  ze_context_handle_t context = nullptr;
  ze_module_handle_t module = nullptr;
  ze_kernel_handle_t add = nullptr;
  ze_kernel_handle_t times = nullptr;

private:
  /// Gives what `create(arguments..., &handle)` makes.
  template <class Handle>
  Handle make(ze_result_t (*destroy)(Handle), auto create, auto... arguments);

  std::uint32_t ordinal_ = 0;
  ze_command_queue_handle_t queue_ = nullptr;
  ze_fence_handle_t fence_ = nullptr;
  std::vector<std::pair<void *, std::function<void()>>> made_;
};

} // namespace kweld::test::proxy
