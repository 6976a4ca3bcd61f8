#pragma once

#include "runtime/frontends/level_zero_proxy/lanes.h"
#include "runtime/record/closed_batch.h"

#include <variant>

namespace kweld::proxy {

/// What an ordinary list has been given. The list itself gets every command as it comes. Once the
/// plans are there, a second list with the fused commands is made, and is executed in its place.
/// Call it under the context's lock.
class Script {
public:
  /// Appends a command, without events, to the list that it is given.
  using Replay = std::function<ze_result_t(ze_command_list_handle_t)>;

  /// `description` is null if it has extensions that a second list would lack.
  Script(ListState &list, const ze_command_list_desc_t *description);
  ~Script() { reset(); }

  [[nodiscard]] bool is_modelled() const { return is_modelled_; }

  /// For each command, before and after one of the next three, if any. A marker has none of them.
  void begin_command(const Append &append);
  void end_command(const Append &append);
  void add(const Command &command);
  void add(Replay command);
  void give_up() { is_modelled_ = false; }
  void count_kernel() { ++kernels_; }

  ze_result_t close();
  void reset();

  /// Gives the list to execute now. If a plan needs its trial, the commands run here instead, after
  /// `catch_up` has waited for all that comes before them, and the list is an empty one.
  Result<ze_command_list_handle_t> submit(const std::function<ze_result_t()> &catch_up);

private:
  using BatchPtr = std::unique_ptr<record::ClosedBatch>;
  using State = record::ClosedBatch::State;

  struct EventUse {
    enum class Kind : std::uint8_t { wait, signal, reset };

    Kind kind = Kind::wait;
    std::shared_ptr<EventState> event;
  };

  void use_event(EventUse::Kind kind, ze_event_handle_t handle);
  Result<State> settle();
  Result<OwnList> make_list() const;
  /// `run` issues a batch.
  Result<> append_steps(ze_command_list_handle_t list, bool in_order,
                        const std::function<Result<>(record::ClosedBatch &)> &run);
  Result<> make_fused_list();
  Result<ze_command_list_handle_t> run_now();
  void count_run() const;

  ListState &list_;
  ContextState &context_;
  std::optional<ze_command_list_desc_t> description_;
  bool is_modelled_ = false;
  std::uint64_t kernels_ = 0;
  std::uint64_t executions_ = 0;
  State state_ = State::plain;

  /// In the order of the commands, but for waits that the list itself satisfies.
  std::vector<EventUse> events_;
  std::unordered_set<const EventState *> signalled_;
  /// They run one after another. Signals and resets come after the batch that they fell into.
  std::vector<std::variant<BatchPtr, Replay, EventUse>> steps_;
  record::ClosedBatch *open_batch_ = nullptr;
  OwnList fused_list_;
  OwnList empty_list_;
};

} // namespace kweld::proxy
