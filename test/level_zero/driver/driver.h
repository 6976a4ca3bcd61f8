// A Level Zero driver that runs SPIR-V on PoCL. It is as unhelpful as the specification allows:
// work runs as late as it can, and a call that the specification forbids ends the process.
#pragma once

#include "test/level_zero/driver/control.h"
#include "test/level_zero/driver/pocl.h"

#include <level_zero/ze_ddi.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

namespace kweld::test::level_zero {

struct Profile {
  const char *name = "";
  ze_api_version_t api = ZE_API_VERSION_1_12;
  std::vector<const char *> extensions;
  std::uint32_t compute_engines = 1;
  std::uint32_t copy_engines = 0;
  std::uint32_t kernel_group_limit = 1024;
  std::size_t max_fill_pattern = 128;
  std::uint64_t memory_bytes = std::uint64_t{8} << 30;
  bool shared_memory = true;
  std::uint64_t ticks_per_second = 19'200'000;

  [[nodiscard]] bool has(std::string_view extension) const {
    return std::ranges::find(extensions, extension) != extensions.end();
  }
  /// The copy engines come first, so that taking group 0 for compute shows.
  [[nodiscard]] std::uint32_t compute_ordinal() const { return copy_engines > 0 ? 1 : 0; }
};

inline constexpr const char *copy_offload_extension =
    "ZEX_intel_experimental_queue_copy_operations_offload_hint";
inline constexpr std::uint32_t device_group_limit = 1024;
inline constexpr std::uint32_t local_memory_limit = 65536;
inline constexpr std::uint32_t clock_bits = 36;
inline constexpr std::uint32_t kernel_clock_bits = 32;

/// Reports a use of the API that the specification forbids, and aborts.
void require(bool allowed, const char *fault);

/// Anything that the application creates and must destroy.
struct Object {
  Object();
  Object(const Object &) = delete;
  Object &operator=(const Object &) = delete;
  ~Object();

  /// The pending commands, or the living children, that refer to it.
  std::atomic<unsigned> users = 0;
  std::atomic<bool> in_call = false;
};

/// Spans a call that may not be made from two threads with the same handle.
class Exclusive {
public:
  explicit Exclusive(Object &object) : object_(object) {
    require(!object.in_call.exchange(true), "two threads used one handle at the same time");
  }
  Exclusive(const Exclusive &) = delete;
  Exclusive &operator=(const Exclusive &) = delete;
  ~Exclusive() { object_.in_call = false; }

private:
  Object &object_;
};

struct Allocation : Object {
  ze_context_handle_t context = nullptr;
  ze_device_handle_t device = nullptr;
  void *start = nullptr;
  ze_memory_type_t type = ZE_MEMORY_TYPE_DEVICE;
  std::size_t size = 0;
};

/// What one call has appended. An ordinary list submits a copy at each execution.
struct Command {
  std::function<void()> work;
  std::vector<Object *> uses;
  ze_event_handle_t signal = nullptr;
  ze_event_handle_t reset = nullptr;
  /// Once it is submitted, only those that nothing was to signal by then.
  std::vector<ze_event_handle_t> waits;
  /// Whether it waits for all earlier commands, and whether all later ones wait for it.
  bool follows_all = false;
  bool precedes_all = false;
  bool is_fence = false;

  ze_command_list_handle_t list = nullptr;
  std::vector<std::shared_ptr<Command>> after;
  std::chrono::steady_clock::time_point appended;
  std::list<std::shared_ptr<Command>>::iterator position;
  bool done = false;
};

using CommandPtr = std::shared_ptr<Command>;

struct PlannedFailure {
  ze_result_t result = ZE_RESULT_SUCCESS;
  unsigned after = 0;
};

struct StoppedClock {
  std::uint64_t ticks = 0;
  std::uint64_t step = 0;
};

struct State {
  std::mutex mutex;
  /// An event has been given something that signals it.
  std::condition_variable_any signalled;
  std::map<const char *, Allocation> allocations;
  std::vector<ze_command_list_handle_t> lists;
  std::map<std::string, unsigned, std::less<>> calls;
  std::map<std::string, PlannedFailure, std::less<>> failures;
  Records records;
  std::optional<StoppedClock> clock;
  std::atomic<unsigned> live_objects = 0;
  std::atomic<bool> lost = false;
  bool held = false;
};

State &state();

// These need the state's mutex.
Allocation *allocation_at(const void *address, std::size_t size);
std::uint64_t read_clock(const Profile &profile, std::uint32_t bits);
/// To an immediate list, or to the one inside a queue.
CommandPtr submit(ze_command_list_handle_t list, Command command);
/// Runs the command, once there is one, and what it was told to wait for, and nothing else. With a
/// timeout it does so only if that has been pending for a while, so that polling makes progress.
ze_result_t synchronize(const CommandPtr &command, std::uint64_t timeout);
/// The same, for all that is pending.
ze_result_t synchronize_list(ze_command_list_handle_t list, std::uint64_t timeout);
void drop_pending_work();

/// Counts a call, and returns the failure planned for it, if any.
ze_result_t intercept(std::string_view function);

template <class Extension> Extension *find_in_chain(const void *next, std::uint32_t type) {
  const auto *link = static_cast<const ze_base_desc_t *>(next);
  while (link && link->stype != type)
    link = static_cast<const ze_base_desc_t *>(link->pNext);
  return reinterpret_cast<Extension *>(const_cast<ze_base_desc_t *>(link));
}

/// For a call that has no effect here.
inline constexpr auto succeed = [](const auto &...) { return ZE_RESULT_SUCCESS; };

/// The API's way to give bytes: first the size, then as many as fit.
inline ze_result_t copy_out(std::string_view bytes, std::size_t *size, void *out) {
  if (out)
    bytes.copy(static_cast<char *>(out), *size);
  *size = bytes.size();
  return ZE_RESULT_SUCCESS;
}

/// The API's way to list things: first the count, then as many as fit.
template <class T, class Fill>
ze_result_t enumerate(std::size_t available, std::uint32_t *count, T *items, Fill fill) {
  const bool asks_for_count = *count == 0;
  if (asks_for_count || *count > available)
    *count = available;
  for (std::uint32_t i = 0; !asks_for_count && items && i < *count; ++i)
    fill(items[i], i);
  return ZE_RESULT_SUCCESS;
}

} // namespace kweld::test::level_zero

// The API leaves these types for a driver to define.

struct _ze_device_handle_t {
  kweld::test::level_zero::Profile profile;
};

/// Extensions belong to a driver, so each device has its own.
struct _ze_driver_handle_t {
  _ze_device_handle_t device;
};

struct _ze_context_handle_t : kweld::test::level_zero::Object {
  const kweld::test::level_zero::Profile *profile = nullptr;
  std::uint64_t allocated_bytes = 0;
};

struct _ze_module_build_log_handle_t : kweld::test::level_zero::Object {
  std::string text;
};

struct _ze_module_handle_t : kweld::test::level_zero::Object {
  ze_context_handle_t context = nullptr;
  std::unique_ptr<kweld::test::level_zero::PoclProgram> program;
  std::string native_binary;
  std::vector<std::string> kernel_names;
};

struct _ze_kernel_handle_t : kweld::test::level_zero::Object {
  ze_module_handle_t module = nullptr;
  std::string name;
  std::unique_ptr<kweld::test::level_zero::PoclKernel> code;
  std::vector<std::optional<kweld::test::level_zero::PoclArgument>> arguments;
  std::array<std::size_t, 3> group{};
  std::array<std::size_t, 3> offset{};
  ze_kernel_indirect_access_flags_t indirect_access = 0;

  [[nodiscard]] std::size_t local_bytes() const;
};

struct _ze_event_pool_handle_t : kweld::test::level_zero::Object {
  ze_context_handle_t context = nullptr;
  ze_event_pool_flags_t flags = 0;
  bool counter_based = false;
  std::vector<bool> taken;
};

struct _ze_event_handle_t : kweld::test::level_zero::Object {
  ze_event_pool_handle_t pool = nullptr;
  ze_event_desc_t description{ZE_STRUCTURE_TYPE_EVENT_DESC};
  /// The last command given this event to signal, until a reset.
  std::shared_ptr<kweld::test::level_zero::Command> signaller;
  ze_kernel_timestamp_data_t timestamps{};
};

struct _ze_command_list_handle_t : kweld::test::level_zero::Object {
  ze_context_handle_t context = nullptr;
  bool is_immediate = true;
  bool is_closed = false;
  /// Of an ordinary list.
  std::vector<kweld::test::level_zero::Command> commands;
  bool in_order = false;
  bool copy_engine = false;
  std::optional<std::size_t> record;
  std::list<std::shared_ptr<kweld::test::level_zero::Command>> pending;
  std::shared_ptr<kweld::test::level_zero::Command> last_barrier;
};

struct _ze_command_queue_handle_t : _ze_command_list_handle_t {
  bool is_synchronous = false;
};

struct _ze_fence_handle_t : kweld::test::level_zero::Object {
  kweld::test::level_zero::CommandPtr signaller;
};

/// Defines the function through which the loader fetches one table.
#define DRIVER_TABLE(Name, Type)                                                                   \
  extern "C" __attribute__((visibility("default"))) ze_result_t zeGet##Name##ProcAddrTable(        \
      ze_api_version_t, Type *table)

/// A table's entry for `function`, counted and failed under its name in the API.
#define DRIVER_ENTRY(name, function)                                                               \
  [](auto... arguments) {                                                                          \
    const ze_result_t planned = kweld::test::level_zero::intercept(#name);                         \
    return planned != ZE_RESULT_SUCCESS ? planned : function(arguments...);                        \
  }
