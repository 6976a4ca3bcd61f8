#include "runtime/record/relays.h"

#include "runtime/record/journal.h"
#include "runtime/record/process.h"

#include <algorithm>
#include <array>

namespace kweld::record {
namespace {

/// The caller cleans up, so a relay that passes on more words than were given works for any
/// function.
using Word = std::uintptr_t;
using Relayed = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                         Word, Word, Word, Word);

struct Relay {
  std::string name;
  void *function = nullptr;
  RelayHook before = nullptr;
};

constexpr std::size_t relay_count = 192;

/// An entry is written once, before its relay is handed out.
std::array<Relay, relay_count> &relays() {
  static auto *const all = new std::array<Relay, relay_count>;
  return *all;
}

[[gnu::noinline]] Relayed enter_relay(std::size_t index) {
  const Relay &entry = relays()[index];
  entry.before(entry.name);
  return reinterpret_cast<Relayed>(entry.function);
}

template <std::size_t index, class... Words> Word relay(Words... words) {
  return enter_relay(index)(words...);
}

template <std::size_t... index>
constexpr std::array<Relayed, relay_count> relay_entries(std::index_sequence<index...>) {
  return {relay<index>...};
}

} // namespace

void *relay_for(const std::string &name, void *function, RelayHook before) {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto free = std::ranges::find_if(relays(), [&](const Relay &each) {
    return !each.function || (each.function == function && each.before == before);
  });
  if (free == relays().end()) {
    lock.unlock();
    before(name);
    return function;
  }
  if (!free->function)
    *free = {name, function, before};
  constexpr auto entries = relay_entries(std::make_index_sequence<relay_count>());
  return reinterpret_cast<void *>(entries[free - relays().begin()]);
}

void issue_everything(const std::string &name) {
  for (const auto &session : all_sessions()) {
    const Lock lock(*session);
    session->flush_all(name);
  }
}

void stand_aside(const std::string &name, void (*release_events)()) {
  static std::atomic<bool> done{false};
  if (done)
    return;
  recording_disabled = true;
  issue_everything(name);
  release_events();
  if (!done.exchange(true))
    note_refusal(Reason::unknown_extension, name);
}

} // namespace kweld::record
