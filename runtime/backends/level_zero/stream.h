#pragma once

#include "runtime/backends/level_zero/signal.h"

#include <deque>

namespace kweld::level_zero {

/// The last arguments of every call that appends to a command list.
struct ListSlot {
  ze_command_list_handle_t list = nullptr;
  ze_event_handle_t signal = nullptr;
  std::uint32_t wait_count = 0;
  ze_event_handle_t *waits = nullptr;
};

/// A `transfer` moves bytes between the host and the device, which a copy engine can do.
enum class Work : std::uint8_t { compute, transfer };

/// A list that the program appends to as well.
struct BorrowedList {
  ze_command_list_handle_t handle = nullptr;
  bool in_order = false;
  bool is_immediate = true;
};

/// The immediate command lists behind one queue. It puts commands in order across them, and keeps
/// what each command needs until that has completed. Safe from any thread.
class Stream final : public ResourceKeeper {
public:
  /// With a borrowed list, the stream must be in order, and uses no other.
  static Result<std::unique_ptr<Stream>> make(const ZeContextPtr &context,
                                              const QueueProperties &properties,
                                              const std::optional<BorrowedList> &borrowed);
  Stream(ZeContextPtr context, const QueueProperties &properties,
         const std::optional<BorrowedList> &borrowed);
  /// Waits for its commands.
  ~Stream();

  [[nodiscard]] QueueProperties properties() const { return properties_; }

  /// `append(slot)` appends one command, and returns a `Result<>`.
  template <class Append> Result<> submit(Work work, const Ordering &ordering, Append append) {
    const std::scoped_lock lock(mutex_);
    KWELD_ASSIGN(Pending command, prepare(work, ordering));
    KWELD_TRY(append(slot_for(command)));
    record(std::move(command), ordering.done);
    return {};
  }

  Result<> marker(const Ordering &ordering);
  Result<> finish();

  void keep_until_idle(const Resource &resource) override;
  Result<> collect(bool wait) override;

private:
  struct List {
    EngineLease engine;
    Owned<ze_command_list_handle_t, &Functions::zeCommandListDestroy> handle;
  };

  struct Pending {
    const List *list = nullptr;
    /// Absent when nothing needs to know that this very command has completed.
    SignalPtr done;
    std::vector<SignalPtr> waits;
    std::vector<Resource> resources;
    bool follows_all_earlier = false;
  };

  ZeContextPtr context_;
  QueueProperties properties_;
  std::optional<BorrowedList> borrowed_;
  /// Whether each list keeps itself in order. If not, events chain an in-order stream.
  bool ordered_lists_;
  bool offloads_copies_;
  EventPool &events_;

  std::mutex mutex_;
  List compute_;
  List copy_;
  /// The commands that have signals, oldest first. They leave in that order too.
  std::deque<Pending> pending_;
  /// The list whose last commands have no signal yet, and what to keep until they complete.
  const List *unsignalled_ = nullptr;
  std::vector<Resource> unsignalled_resources_;
  std::vector<ze_event_handle_t> wait_handles_;

  [[nodiscard]] bool runs_commands() const { return !borrowed_ || borrowed_->is_immediate; }
  Result<> open_list(List &list, const QueueFamily &family);
  Result<const List *> list_for(Work work);
  Result<Pending> prepare(Work work, const Ordering &ordering);
  ListSlot slot_for(const Pending &command);
  void record(Pending command, DriverEventPtr *done);
  Result<> append_barrier(Pending command, DriverEventPtr *done);
  Result<> signal_last_command();
  Result<> drop_completed();
  void synchronize_lists();
  Result<> fence_borrowed_list();
};

} // namespace kweld::level_zero
