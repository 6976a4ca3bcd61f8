#pragma once

#include "runtime/backends/level_zero/capabilities.h"
#include "runtime/frontends/level_zero_proxy/driver.h"
#include "runtime/frontends/level_zero_proxy/spirv_interface.h"
#include "runtime/record/handle_table.h"
#include "runtime/record/recorder.h"

// What the proxy knows of the program's objects, whose handles are the driver's own. It is guarded
// by their context's lock, but for what is atomic or constant, and for a kernel's arguments, which
// Level Zero lets only one thread at a time use.

namespace kweld::proxy {

using record::Command;
using record::KernelFunction;
using record::Lock;
using record::Storage;

struct EventState;
struct ListState;
class Script;

using OwnList =
    level_zero::Owned<ze_command_list_handle_t, &level_zero::Functions::zeCommandListDestroy>;

inline ze_result_t result_of(const Error &error) {
  return error.driver_code > 0 ? static_cast<ze_result_t>(error.driver_code)
                               : ZE_RESULT_ERROR_UNKNOWN;
}

/// Its session serves one device: lists of any other are left alone.
struct ContextState final : record::Session {
  /// Starts the session if need be. False if that failed, or if it serves another device.
  bool serves(ze_device_handle_t wanted);
  /// An immediate list of our own, which is idle between calls. It is in order if the driver has
  /// such lists. Null if it cannot be made.
  ze_command_list_handle_t spare_list();
  Result<std::shared_ptr<DriverQueue>> spare_queue();

  bool may_wait_for_program() override { return !open_waits.empty(); }
  void adopt(Storage &storage) override;

  ze_driver_handle_t driver = nullptr;
  /// The program's context lives on until our own objects in it are gone.
  std::shared_ptr<_ze_context_handle_t> handle;
  /// The device that was first built for or launched on.
  ze_device_handle_t device = nullptr;
  level_zero::Capabilities capabilities;
  /// Events that a command waits for, and that nothing has been asked to signal.
  std::unordered_set<const EventState *> open_waits;

private:
  OwnList spare_list_;
  std::shared_ptr<DriverQueue> spare_queue_;
};

/// Holds the launches of one immediate list, and issues them on it. Other lists of the same engine
/// join it once their launches wait for its own, since a runtime may deal one sequence out to many.
struct Lane {
  explicit Lane(ListState &list);

  ListState &home;
  record::Recorder recorder;
  /// The lane that its lists are to move to.
  std::weak_ptr<Lane> heir;
};

/// The end of a command that is, or was, held.
class Completion final : public record::HeldEvent {
public:
  Completion() = default;
  Completion(const Completion &) = delete;
  ~Completion() { clear(); }

  void hold(Lane &lane, record::Position position);
  void resolve(const Result<DriverEventPtr> &batch, EventPtr timing) override;
  void clear();

  [[nodiscard]] bool is_set() const { return holder_ || !batch_ || *batch_; }
  /// Null unless the command is held.
  [[nodiscard]] Lane *holder() const { return holder_; }
  /// Whether the list's later commands follow it anyway.
  [[nodiscard]] bool precedes(const ListState &list) const { return home_ == &list && batch_; }
  /// Issues the command if it is held. Null if it is not set.
  const Result<DriverEventPtr> &batch(std::string_view cause);
  Result<DriverEventPtr> take();

private:
  Lane *holder_ = nullptr;
  record::Position position_ = 0;
  /// Only compared. If it is gone, the command is complete.
  const ListState *home_ = nullptr;
  Result<DriverEventPtr> batch_;
};

struct PoolState {
  std::shared_ptr<ContextState> context;
  bool is_counter_based = false;
  bool is_host_visible = false;
  /// Whether its events show nothing but whether they are signalled, and only to this process.
  bool is_plain = false;
};

/// The driver's event of a held command is never signalled, which would cost about as much as the
/// launch. Every call that takes it gets the event of the command's batch in its place.
struct EventState : PoolState {
  ze_event_handle_t handle = nullptr;
  Completion stand_in;
  /// Whether it is signalled, or a command that signals it has been submitted.
  bool is_expected = false;
  /// Commands of ordinary lists that name it. They cannot be given a stand-in.
  std::uint32_t recorded_uses = 0;
  /// Of the latest command that was to signal it, and how many launches that lane had seen by then.
  std::weak_ptr<Lane> lane;
  std::uint64_t launch = 0;
  /// How many it had seen when the program last asked for the status.
  std::uint64_t asked_at = 0;
};

struct ListState {
  /// For our own commands on an immediate list. Null if they cannot go there.
  const std::shared_ptr<DriverQueue> &queue();

  std::shared_ptr<ContextState> context;
  ze_command_list_handle_t handle = nullptr;
  ze_device_handle_t device = nullptr;
  ze_command_queue_desc_t engine{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  bool in_order = false;
  /// Set for an ordinary list, to which the rest does not apply.
  std::shared_ptr<Script> script;

  bool passes_through = false;
  /// While the driver has one of the program's calls, no other thread may append.
  std::atomic<bool> in_call{false};
  std::shared_ptr<DriverQueue> adopted;
  std::shared_ptr<Lane> own_lane;
  std::weak_ptr<Lane> lane;
  /// In another list's lane: whether it has commands that the lane has yet to wait for, and the
  /// latest of its own that the lane took.
  bool is_ahead = true;
  Completion tail;
};

struct ModuleState {
  std::shared_ptr<ContextState> context;
  ze_device_handle_t device = nullptr;
  /// As with a context, it outlives our own kernels.
  std::shared_ptr<_ze_module_handle_t> handle;
  /// Null if we never saw its SPIR-V.
  std::shared_ptr<const Program> source;
  /// Why its kernels cannot be fused; empty if they can.
  std::string unreadable;
  KernelParameters parameters;
  /// Under which its traces are stored.
  std::uint64_t key = 0;
  std::shared_ptr<BuiltProgram> built;
  std::map<std::string, std::shared_ptr<KernelFunction>, std::less<>> functions;
};

/// An argument as the program last set it.
struct ArgumentState {
  ParameterKind kind = ParameterKind::opaque;
  bool is_set = false;
  /// Empty if it was given a size and no value.
  std::string bytes;
  std::size_t size = 0;
};

struct KernelState {
  std::shared_ptr<ModuleState> module;
  std::shared_ptr<KernelFunction> function;
  std::vector<ArgumentState> arguments;
  Extent group{};
  Extent offset{};
  /// Whether it has a setting that the engine's own kernel would lack.
  bool is_tuned = false;
};

/// By handle. It is never destroyed: programs call Level Zero from exit handlers.
struct Objects {
  record::HandleTable<ContextState> contexts;
  record::HandleTable<ModuleState> modules;
  record::HandleTable<KernelState> kernels;
  record::HandleTable<PoolState> pools;
  /// An event or a list leaves its table under its context's lock.
  record::HandleTable<EventState> events;
  record::HandleTable<ListState> lists;
};

/// A forked child gets a new one, since another thread may have been changing the old.
inline Objects *objects = nullptr;

/// Destroys the handle with the last reference, unless the driver has shut down by then.
template <class Object> auto own(Object *handle, auto destroy, std::shared_ptr<void> parent = {}) {
  return std::shared_ptr<Object>(handle, [destroy, parent](Object *last) mutable {
    if (!level_zero::driver_is_gone())
      destroy(last);
    parent.reset();
  });
}

} // namespace kweld::proxy
