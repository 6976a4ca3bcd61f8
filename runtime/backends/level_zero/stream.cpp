#include "runtime/backends/level_zero/stream.h"

namespace kweld::level_zero {
namespace {

/// Intel's extension for copy offload, which the standard headers do not declare.
struct CopyOffloadHint {
  std::uint32_t stype = 0x0003001b;
  const void *next = nullptr;
  ze_bool_t enabled = 1;
};

} // namespace

Result<std::unique_ptr<Stream>> Stream::make(const ZeContextPtr &context,
                                             const QueueProperties &properties,
                                             const std::optional<BorrowedList> &borrowed) {
  auto stream = std::make_unique<Stream>(context, properties, borrowed);
  if (borrowed)
    stream->compute_.handle = {borrowed->handle, {.owns = false}};
  else
    KWELD_TRY(stream->open_list(stream->compute_, context->capabilities().compute));
  if (stream->runs_commands())
    context->add_stream(*stream);
  return stream;
}

Stream::Stream(ZeContextPtr context, const QueueProperties &properties,
               const std::optional<BorrowedList> &borrowed)
    : context_(std::move(context)), properties_(properties), borrowed_(borrowed),
      ordered_lists_(borrowed || (properties.in_order && context_->capabilities().in_order_lists)),
      offloads_copies_(ordered_lists_ && context_->capabilities().copy_offload),
      events_(context_->event_pool(
          {ordered_lists_ && !borrowed && context_->capabilities().counter_based_events,
           properties.profiling})) {}

Stream::~Stream() {
  // Waiting for a whole list needs no new event, so it can work where `finish` cannot.
  if (runs_commands() && !driver_is_gone() && !finish())
    synchronize_lists();
  context_->remove_stream(*this);
}

Result<> Stream::open_list(List &list, const QueueFamily &family) {
  const CopyOffloadHint offload;
  EngineLease engine = context_->lease_engine(family);
  const ze_command_queue_desc_t description{
      .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
      .pNext = offloads_copies_ ? &offload : nullptr,
      .ordinal = family.ordinal,
      .index = *engine,
      .flags = ordered_lists_ ? ze_command_queue_flags_t{ZE_COMMAND_QUEUE_FLAG_IN_ORDER} : 0,
      .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
      .priority = ZE_COMMAND_QUEUE_PRIORITY_NORMAL};
  ze_command_list_handle_t handle = nullptr;
  KWELD_TRY(check(ze().zeCommandListCreateImmediate(context_->handle(), context_->device_handle(),
                                                    &description, &handle),
                  "create a queue"));
  list.engine = std::move(engine);
  list.handle.reset(handle);
  return {};
}

Result<const Stream::List *> Stream::list_for(Work work) {
  const auto &copy_engines = context_->capabilities().copy;
  if (work == Work::compute || !copy_engines || offloads_copies_ || borrowed_)
    return &compute_;
  if (!copy_.handle)
    KWELD_TRY(open_list(copy_, *copy_engines));
  return &copy_;
}

Result<> Stream::fence_borrowed_list() {
  if (!borrowed_ || borrowed_->in_order)
    return {};
  return check(ze().zeCommandListAppendBarrier(borrowed_->handle, nullptr, 0, nullptr),
               "submit a barrier");
}

Result<Stream::Pending> Stream::prepare(Work work, const Ordering &ordering) {
  KWELD_TRY(drop_completed());
  KWELD_TRY(fence_borrowed_list());
  Pending command{.follows_all_earlier = properties_.in_order};
  KWELD_ASSIGN(command.list, list_for(work));

  if (unsignalled_ != command.list)
    KWELD_TRY(signal_last_command());
  if (properties_.in_order && !unsignalled_ && !pending_.empty() &&
      (!ordered_lists_ || pending_.back().list != command.list))
    command.waits.push_back(pending_.back().done);
  for (const DriverEventPtr &event : ordering.after) {
    auto signal = std::static_pointer_cast<Signal>(event);
    if (!signal->known_complete() && !(properties_.in_order && signal->belongs_to(*this)))
      command.waits.push_back(std::move(signal));
  }

  // A signal makes the device flush its caches, so a plain run of commands goes without.
  if (runs_commands() && (ordering.done || !ordered_lists_ || !command.waits.empty())) {
    KWELD_ASSIGN(command.done, Signal::make(context_, events_, *this));
  }
  return command;
}

ListSlot Stream::slot_for(const Pending &command) {
  wait_handles_.clear();
  for (const SignalPtr &signal : command.waits)
    wait_handles_.push_back(signal->handle());
  return {command.list->handle.get(), command.done ? command.done->handle() : nullptr,
          static_cast<std::uint32_t>(wait_handles_.size()),
          wait_handles_.empty() ? nullptr : wait_handles_.data()};
}

void Stream::record(Pending command, DriverEventPtr *done) {
  // The command is issued and cannot fail now, so waiting for it stands in for the barrier.
  if (!fence_borrowed_list())
    synchronize_lists();
  unsignalled_ = command.done ? nullptr : command.list;
  if (!command.done)
    return;
  if (done)
    *done = command.done;
  command.resources = std::exchange(unsignalled_resources_, {});
  pending_.push_back(std::move(command));
}

Result<> Stream::append_barrier(Pending command, DriverEventPtr *done) {
  const ListSlot slot = slot_for(command);
  KWELD_TRY(
      check(ze().zeCommandListAppendBarrier(slot.list, slot.signal, slot.wait_count, slot.waits),
            "submit a marker"));
  record(std::move(command), done);
  return {};
}

Result<> Stream::signal_last_command() {
  if (!unsignalled_)
    return {};
  Pending barrier{.list = unsignalled_, .follows_all_earlier = true};
  KWELD_ASSIGN(barrier.done, Signal::make(context_, events_, *this));
  return append_barrier(std::move(barrier), nullptr);
}

Result<> Stream::marker(const Ordering &ordering) {
  const std::scoped_lock lock(mutex_);
  KWELD_ASSIGN(Pending barrier, prepare(Work::compute, ordering));
  if (!properties_.in_order && ordering.after.empty()) {
    // A barrier covers only its own list, and only its events once it is given any.
    for (auto earlier = pending_.rbegin(); earlier != pending_.rend(); ++earlier) {
      barrier.waits.push_back(earlier->done);
      if (earlier->follows_all_earlier)
        break;
    }
    barrier.follows_all_earlier = true;
  }
  return append_barrier(std::move(barrier), ordering.done);
}

Result<> Stream::finish() {
  std::vector<SignalPtr> signals;
  {
    const std::scoped_lock lock(mutex_);
    KWELD_TRY(signal_last_command());
    for (const Pending &command : pending_)
      signals.push_back(command.done);
  }
  for (const SignalPtr &signal : signals)
    KWELD_TRY(signal->wait());

  const std::scoped_lock lock(mutex_);
  KWELD_TRY(drop_completed());
  // Only this makes Intel's driver print the output of kernels that have no event.
  if (pending_.empty() && !unsignalled_)
    synchronize_lists();
  return {};
}

void Stream::synchronize_lists() {
  // Loaders and drivers before version 1.6 cannot, and events report every failure anyway.
  for (const List *list : {&compute_, &copy_})
    if (list->handle && ze().zeCommandListHostSynchronize)
      ze().zeCommandListHostSynchronize(list->handle.get(), UINT64_MAX);
}

void Stream::keep_until_idle(const Resource &resource) {
  const std::scoped_lock lock(mutex_);
  // After a failure the resource is only kept for longer, and the next command reports it.
  // A borrowed list may be in use on another thread, so there the next signal has to do.
  if (!borrowed_)
    std::ignore = signal_last_command();
  std::ignore = drop_completed();
  if (unsignalled_)
    unsignalled_resources_.push_back(resource);
  else if (!pending_.empty())
    pending_.back().resources.push_back(resource);
}

Result<> Stream::collect(bool wait) {
  if (wait && !borrowed_)
    return finish();
  const std::scoped_lock lock(mutex_);
  return drop_completed();
}

Result<> Stream::drop_completed() {
  while (!pending_.empty()) {
    KWELD_ASSIGN(const bool complete, pending_.front().done->is_complete());
    if (!complete)
      break;
    pending_.pop_front();
  }
  return {};
}

} // namespace kweld::level_zero
