#pragma once

#include "runtime/frontends/level_zero_proxy/script.h"

namespace kweld::proxy {

/// What a command is to the proxy, besides its events.
struct Content {
  /// Fills in the command, or says that the driver might reject it or we cannot model it.
  std::function<bool(ListState &, Command &)> describe;
  /// For an ordinary list, if the command cannot be described.
  std::function<Script::Replay()> copy;
  /// A barrier, a wait, a signal or a reset.
  bool is_marker = false;
  const std::shared_ptr<KernelFunction> *function = nullptr;
};

/// Appends a command, which it holds if it can. `forward` takes the events to wait for.
ze_result_t append_command(ze_command_list_handle_t list, const Append &append,
                           const Content &content,
                           const std::function<ze_result_t(std::span<ze_event_handle_t>)> &forward);

/// For a function whose arguments end with the signal and the waits.
template <class... Arguments>
ze_result_t append_as(const Content &content, auto callee, ze_command_list_handle_t list,
                      Arguments... arguments) {
  constexpr std::size_t end = sizeof...(Arguments);
  std::tuple values(arguments...);
  auto &count = std::get<end - 2>(values);
  auto &waits = std::get<end - 1>(values);
  if (count > 0 && !waits)
    return callee(list, arguments...);
  const auto forward = [&](std::span<ze_event_handle_t> left) {
    count = left.size();
    waits = left.empty() ? nullptr : left.data();
    return std::apply([&](auto... each) { return callee(list, each...); }, values);
  };
  return append_command(list, {callee.name, std::get<end - 3>(values), {waits, count}}, content,
                        std::ref(forward));
}

} // namespace kweld::proxy
