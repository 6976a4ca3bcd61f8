// A loop as text: one line for each memory and command, after the programs.
#include "test/random/loop.h"

#include "test/random/choices.h"

#include <algorithm>
#include <sstream>

namespace kweld::test {
namespace {

constexpr std::array content_names{"bits", "halves", "floats", "doubles"};
constexpr std::array lifetime_names{"live", "released", "promote_private", "promote_local"};
constexpr std::array argument_names{"pointer", "local", "value", "constant"};
constexpr std::array command_names{"launch", "fill", "copy"};
constexpr std::array storage_names{"buffer", "usm"};
constexpr std::array barrier_names{"barriers", "no_barriers"};

/// Writes the fields that `transfer` lists.
struct Writer {
  std::ostream &text;

  void word(const char *fixed) { text << ' ' << fixed; }
  template <class T> void field(const T &value) { text << ' ' << value; }
  template <class T, std::size_t N> void name(T value, const std::array<const char *, N> &names) {
    word(names.at(static_cast<std::size_t>(value)));
  }
  void field(const Bytes &bytes) {
    text << ' ';
    for (const unsigned char byte : bytes)
      text << "0123456789abcdef"[byte / 16] << "0123456789abcdef"[byte % 16];
  }
};

/// Reads them.
struct Reader {
  std::string line;
  std::istringstream words{line};

  void require(bool holds) const {
    if (!holds)
      throw std::runtime_error("cannot read the line: " + line);
  }
  std::string next() {
    std::string found;
    field(found);
    return found;
  }
  void word(const char *fixed) { require(next() == fixed); }
  template <class T> void field(T &value) { require(!(words >> value).fail()); }
  template <class T, std::size_t N> void name(T &value, const std::array<const char *, N> &names) {
    const auto found = std::find(names.begin(), names.end(), next());
    require(found != names.end());
    value = static_cast<T>(found - names.begin());
  }
  void field(Bytes &bytes) {
    const std::string digits = next();
    require(digits.size() % 2 == 0 && digits.find_first_not_of("0123456789abcdef") == digits.npos);
    for (std::size_t i = 0; i < digits.size(); i += 2)
      bytes.push_back(std::stoi(digits.substr(i, 2), nullptr, 16));
  }
  bool is_done() { return (words >> std::ws).eof(); }
};

template <class Io> void transfer(Io &io, Sequence &sequence) {
  io.word("iterations");
  io.field(sequence.iterations);
  io.name(sequence.no_barriers, barrier_names);
}

template <class Io> void transfer(Io &io, Memory &memory) {
  io.field(memory.size);
  io.name(memory.content, content_names);
  io.name(memory.lifetime, lifetime_names);
  io.name(memory.is_usm, storage_names);
  io.word("seed");
  io.field(memory.seed);
}

template <class Io> void transfer(Io &io, Command &command) {
  io.name(command.kind, command_names);
  if (command.kind != Command::Kind::kernel)
    return;
  io.field(command.kernel);
  io.word("program");
  io.field(command.source);
  Range &range = command.range;
  io.word("dimensions");
  io.field(range.dimensions);
  for (const auto &[label, triple] :
       {std::pair{"global", &range.global}, {"offset", &range.offset}, {"local", &range.local}}) {
    io.word(label);
    for (std::size_t &number : *triple)
      io.field(number);
  }
}

template <class Io> void transfer(Io &io, Argument &argument) {
  io.name(argument.kind, argument_names);
  if (argument.kind == Argument::Kind::pointer) {
    io.field(argument.memory);
    io.field(argument.offset);
  }
  if (argument.kind == Argument::Kind::pointer || argument.kind == Argument::Kind::local)
    io.field(argument.size);
  else
    io.field(argument.bytes);
}

void write_sequence(std::ostream &text, Sequence sequence) {
  Writer writer{text};
  text << "sequence";
  transfer(writer, sequence);
  for (Memory &memory : sequence.memories) {
    text << "\n  memory";
    transfer(writer, memory);
  }
  for (Command &command : sequence.commands) {
    text << "\n  command";
    transfer(writer, command);
    text << "\n   ";
    for (Argument &argument : command.arguments)
      transfer(writer, argument);
  }
  text << '\n';
}

Source read_source(std::istream &lines, const std::string &options) {
  Source source{options};
  std::string *part = &source.prelude;
  for (std::string line; std::getline(lines, line) && line != "end";) {
    if (const std::string start = "kernel void "; line.starts_with(start))
      part = &source.kernels[line.substr(start.size(), line.find('(') - start.size())];
    *part += line + '\n';
  }
  return source;
}

void read_command(Reader &reader, std::istream &lines, const Loop &loop, Sequence &sequence) {
  Command &command = sequence.commands.emplace_back();
  transfer(reader, command);
  std::string line;
  std::getline(lines, line);
  Reader arguments{line};
  while (!arguments.is_done()) {
    Argument &argument = command.arguments.emplace_back();
    transfer(arguments, argument);
    arguments.require(argument.kind != Argument::Kind::pointer ||
                      argument.offset + argument.size <=
                          sequence.memories.at(argument.memory).size);
  }
  reader.require(command.kind == Command::Kind::kernel
                     ? loop.sources.at(command.source).kernels.contains(command.kernel)
                     : command.arguments.size() == 2);
}

} // namespace

std::string to_text(const Loop &loop) {
  std::ostringstream text;
  for (const Source &source : loop.sources)
    text << "program" << (source.options.empty() ? "" : " ") << source.options << '\n'
         << source.text() << "end\n";
  for (const Sequence &sequence : loop.sequences)
    write_sequence(text, sequence);
  return text.str();
}

Loop parse_loop(const std::string &text) try {
  Loop loop;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#'))
      continue;
    Reader reader{line};
    const std::string kind = reader.next();
    if (kind == "program") {
      loop.sources.push_back(read_source(lines, line.substr(std::min(line.size(), 8UL))));
      continue;
    }
    reader.require(kind == "sequence" || !loop.sequences.empty());
    if (kind == "sequence")
      transfer(reader, loop.sequences.emplace_back());
    else if (kind == "memory")
      transfer(reader, loop.sequences.back().memories.emplace_back());
    else if (kind == "command")
      read_command(reader, lines, loop, loop.sequences.back());
    else
      reader.require(false);
    reader.require(reader.is_done());
  }
  if (loop.sequences.empty())
    throw std::runtime_error("the text has no sequence");
  return loop;
} catch (const std::out_of_range &) {
  throw std::runtime_error("a command names a memory or a program that is not there");
}

} // namespace kweld::test
