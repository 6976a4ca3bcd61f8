#include "test/random/run/host.h"

#include <filesystem>

namespace kweld::test {

Sequence unrolled(const Sequence &sequence) {
  Sequence whole = sequence;
  whole.iterations = 1;
  for (std::size_t iteration = 1; iteration < sequence.iterations; ++iteration) {
    std::map<std::size_t, std::size_t> renewed;
    for (std::size_t i = 0; i < sequence.memories.size(); ++i)
      if (sequence.memories[i].lifetime == Lifetime::released) {
        renewed[i] = whole.memories.size();
        whole.memories.push_back(sequence.memories[i]);
      }
    for (const Command &command : sequence.commands)
      for (Argument &argument : whole.commands.emplace_back(command).arguments)
        if (argument.kind == Argument::Kind::pointer && renewed.contains(argument.memory))
          argument.memory = renewed[argument.memory];
  }
  return whole;
}

std::set<std::size_t> released_after(const Sequence &sequence, const Command &command) {
  std::set<std::size_t> released;
  for (const Command &each : sequence.commands)
    for (const Argument &argument : each.arguments) {
      if (argument.kind != Argument::Kind::pointer)
        continue;
      if (&each != &command)
        released.erase(argument.memory);
      else if (sequence.memories[argument.memory].lifetime == Lifetime::released)
        released.insert(argument.memory);
    }
  return released;
}

std::string own_prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

} // namespace kweld::test
