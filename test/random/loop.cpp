#include "test/random/loop.h"

#include "test/random/choices.h"

#include <cstring>
#include <random>

namespace kweld::test {
namespace {

template <class Make> Bytes bytes_of_each(std::size_t size, Make make) {
  std::vector<decltype(make())> values(size / sizeof(make()) + 1);
  for (auto &value : values)
    value = make();
  Bytes bytes(size);
  std::memcpy(bytes.data(), values.data(), size);
  return bytes;
}

/// Numbers what is kept in the order of first use.
template <class T>
std::size_t keep(std::size_t old, const std::vector<T> &all, std::vector<T> &kept,
                 std::map<std::size_t, std::size_t> &numbers) {
  const auto [entry, is_new] = numbers.emplace(old, kept.size());
  if (is_new)
    kept.push_back(all.at(old));
  return entry->second;
}

void trim_memories(Sequence &sequence) {
  std::vector<Memory> kept;
  std::map<std::size_t, std::size_t> numbers;
  for (Command &command : sequence.commands)
    for (Argument &argument : command.arguments)
      if (argument.kind == Argument::Kind::pointer)
        argument.memory = keep(argument.memory, sequence.memories, kept, numbers);
  sequence.memories = std::move(kept);
}

} // namespace

std::string Source::text() const {
  std::string marked = prelude;
  for (const auto &[name, kernel] : kernels)
    marked += kernel;
  return without_marks(marked);
}

Bytes Memory::initial_bytes() const {
  std::mt19937_64 engine(seed);
  const auto fraction = [&] {
    return static_cast<double>(static_cast<std::int64_t>(engine())) * 0x1p-63;
  };
  switch (content) {
  case Content::halves:
    // Any sign and significand, with an exponent from -4 to -1.
    return bytes_of_each(size, [&] { return std::uint16_t((engine() & 0x8FFF) + 0x2C00); });
  case Content::floats:
    return bytes_of_each(size, [&] { return static_cast<float>(fraction()); });
  case Content::doubles:
    return bytes_of_each(size, fraction);
  default:
    return bytes_of_each(size, [&] { return engine(); });
  }
}

Loop trimmed(Loop loop) {
  std::vector<Source> bare = loop.sources;
  for (Source &source : bare)
    source.kernels.clear();
  std::vector<Source> kept;
  std::map<std::size_t, std::size_t> numbers;
  for (Sequence &sequence : loop.sequences) {
    trim_memories(sequence);
    for (Command &command : sequence.commands)
      if (command.kind == Command::Kind::kernel) {
        const std::string &text = loop.sources.at(command.source).kernels.at(command.kernel);
        command.source = keep(command.source, bare, kept, numbers);
        kept[command.source].kernels[command.kernel] = text;
      }
  }
  loop.sources = std::move(kept);
  return loop;
}

} // namespace kweld::test
