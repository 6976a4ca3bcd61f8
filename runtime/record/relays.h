#pragma once

#include <string>

// A function that a front end does not know may enqueue, wait or share memory in ways that it
// cannot follow. Many programs fetch every function and call few, so only a call counts.

namespace kweld::record {

using RelayHook = void (*)(const std::string &name);

/// A function that calls `before(name)` and then `function`, which takes only integers and
/// pointers. If there are no more to give, it calls `before` now, and gives `function` itself.
void *relay_for(const std::string &name, void *function, RelayHook before);

/// Issues what is held, and records nothing more, because the program has called `name`. Then
/// `release_events` must make the program's events stand for themselves.
void stand_aside(const std::string &name, void (*release_events)());

/// Issues what every session holds, for the call of that name.
void issue_everything(const std::string &name);

} // namespace kweld::record
