#include "test/random/generate/wiring.h"

#include <algorithm>

namespace kweld::test {
namespace {

constexpr std::size_t usual_memories = 5;

class Wirer {
public:
  Wirer(Dice &dice, const Library &library) : dice_(dice), library_(library) {}

  Wiring wire() {
    // Chance seldom gives a kernel that stores over the input of the one whose results it reads.
    overwrite_share_ = dice_.one_of({10, 20, 20, 80});
    for (std::size_t count = dice_.between(2, 6); count > 0; --count)
      add_command(dice_.among(library_.kernels));
    if (wiring_.commands.size() <= 3 && dice_.chance(25))
      wiring_.iterations = dice_.between(2, 3);
    wiring_.no_barriers = dice_.chance(5);
    return std::move(wiring_);
  }

private:
  std::size_t add_memory(const Pointer &pointer) {
    Memory memory{.content = pointer.element.content(), .is_usm = dice_.chance(15)};
    // A temporary that is read first keeps its stores, and so teaches little.
    if (dice_.chance(pointer.writes() ? 50 : 15))
      memory.lifetime = Lifetime::released;
    if (dice_.chance(4) && !memory.is_usm)
      memory.lifetime = dice_.one_of({Lifetime::promoted_private, Lifetime::promoted_local});
    wiring_.memories.push_back(memory);
    return wiring_.memories.size() - 1;
  }

  [[nodiscard]] bool suits(std::size_t memory, const Pointer &pointer,
                           const WiredCommand &command) const {
    const Content held = wiring_.memories[memory].content;
    const Content own = pointer.element.content();
    if (pointer.role == Pointer::Role::constant_input &&
        std::ranges::count(command.memories, memory) != 0)
      return false;
    // Anything may be read as bits. Writers read too: they update, or look at their own stores.
    return held == own || (own == Content::bits && !pointer.writes());
  }

  /// One that the last command reads, or else one that it writes.
  std::optional<std::size_t> memory_of_last(bool written) {
    if (wiring_.commands.empty())
      return std::nullopt;
    const WiredCommand &last = wiring_.commands.back();
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < last.memories.size(); ++i)
      if (last.kernel->pointers[i].writes() == written)
        found.push_back(last.memories[i]);
    return found.empty() ? std::nullopt : std::optional(dice_.among(found));
  }

  std::size_t choose_memory(const Pointer &pointer, const WiredCommand &command) {
    if (dice_.chance(pointer.writes() ? overwrite_share_ : 60))
      if (const auto near = memory_of_last(!pointer.writes());
          near && suits(*near, pointer, command))
        return *near;
    const std::size_t known = wiring_.memories.size();
    const std::size_t any = dice_.between(0, std::max(known, usual_memories - 1));
    return any < known && suits(any, pointer, command) ? any : add_memory(pointer);
  }

  void add_command(const Kernel &kernel) {
    WiredCommand command{&kernel, {}, dice_.bits()};
    for (const Pointer &pointer : kernel.pointers)
      command.memories.push_back(choose_memory(pointer, command));
    wiring_.commands.push_back(std::move(command));
  }

  Dice &dice_;
  const Library &library_;
  Wiring wiring_;
  std::size_t overwrite_share_ = 0;
};

} // namespace

Wiring generate_wiring(Dice &dice, const Library &library) { return Wirer(dice, library).wire(); }

} // namespace kweld::test
