#include "test/random/reducer.h"

#include "test/random/choices.h"

#include <algorithm>
#include <regex>
#include <set>

namespace kweld::test {
namespace {

/// The generator's names of variables, functions and tables end in a number, and each is defined
/// where it first occurs. Asking the driver about a name without a definition would cost seconds.
bool lacks_a_definition(const Source &source) {
  static const std::regex name(R"((\w+ )?\b((?:v|s|p|table|helper)\d+)\b)");
  for (const auto &[kernel, text] : source.kernels) {
    const std::string whole = without_marks(source.prelude + text);
    std::set<std::string> seen;
    for (std::sregex_iterator match(whole.begin(), whole.end(), name), end; match != end; ++match) {
      const bool is_lane = match->position(2) > 0 && whole[match->position(2) - 1] == '.';
      if (!is_lane && seen.insert(match->str(2)).second &&
          (!(*match)[1].matched || match->str(1) == "return "))
        return true;
    }
  }
  return false;
}

class Reducer {
public:
  Reducer(Loop loop, const std::function<bool(const Loop &)> &still_fails)
      : best_(trimmed(std::move(loop))), still_fails_(still_fails) {}

  Loop reduce() {
    tried_.insert(to_text(best_));
    for (std::string before; before != to_text(best_);) {
      before = to_text(best_);
      drop_sequences();
      drop_commands();
      simplify_host();
      for (std::size_t i = 0; i < best_.sources.size(); ++i)
        simplify_source(i);
    }
    return std::move(best_);
  }

private:
  bool attempt(const std::function<void(Loop &)> &edit) {
    Loop candidate = best_;
    edit(candidate);
    candidate = trimmed(std::move(candidate));
    if (!tried_.insert(to_text(candidate)).second ||
        std::ranges::any_of(candidate.sources, lacks_a_definition) || !still_fails_(candidate))
      return false;
    best_ = std::move(candidate);
    return true;
  }

  bool attempt_in_each(const std::function<void(Sequence &)> &edit) {
    return attempt([&](Loop &loop) { std::ranges::for_each(loop.sequences, edit); });
  }

  void drop_sequences() {
    for (std::size_t i = 0; i < best_.sequences.size(); ++i)
      attempt([&](Loop &loop) { loop.sequences = {Sequence(loop.sequences[i])}; });
    for (std::size_t i = best_.sequences.size(); i-- > 0 && best_.sequences.size() > 1;)
      attempt([&](Loop &loop) { loop.sequences.erase(loop.sequences.begin() + i); });
  }

  void drop_commands() {
    for (std::size_t i = best_.sequences[0].commands.size(); i-- > 0;)
      attempt_in_each([&](Sequence &sequence) {
        if (i < sequence.commands.size() && sequence.commands.size() > 1)
          sequence.commands.erase(sequence.commands.begin() + i);
      });
  }

  void simplify_host() {
    attempt_in_each([](Sequence &sequence) { sequence.iterations = 1; });
    attempt_in_each([](Sequence &sequence) { sequence.no_barriers = false; });
    attempt_in_each([](Sequence &sequence) {
      for (Memory &memory : sequence.memories)
        memory.is_usm = false;
    });
    attempt_in_each([](Sequence &sequence) {
      for (Command &command : sequence.commands)
        for (Argument &argument : command.arguments)
          if (argument.kind == Argument::Kind::constant)
            argument.kind = Argument::Kind::value;
    });
    for (std::size_t i = 0; i < best_.sequences[0].memories.size(); ++i)
      attempt_in_each([&](Sequence &sequence) {
        if (i < sequence.memories.size())
          sequence.memories[i].lifetime = Lifetime::live;
      });
  }

  /// `part` finds one marked text in a loop.
  void simplify_text(const std::function<std::string &(Loop &)> &part) {
    for (std::size_t index = 0; index < count_choices(part(best_));) {
      const auto succeeds = [&](const std::string &simpler) {
        return attempt([&](Loop &loop) { part(loop) = simpler; });
      };
      // Whatever took the choice's place has its number now.
      if (!std::ranges::any_of(simplifications(part(best_), index), succeeds))
        ++index;
    }
  }

  void simplify_source(std::size_t index) {
    const Source source = best_.sources[index];
    for (const auto &entry : source.kernels)
      simplify_text(
          [&](Loop &loop) -> std::string & { return loop.sources[index].kernels[entry.first]; });
    simplify_text([&](Loop &loop) -> std::string & { return loop.sources[index].prelude; });
    attempt([&](Loop &loop) {
      std::string &options = loop.sources[index].options;
      options = std::regex_replace(options, std::regex(" -cl-[^ ]+"), "");
    });
  }

  Loop best_;
  const std::function<bool(const Loop &)> &still_fails_;
  std::set<std::string> tried_;
};

} // namespace

Loop reduce(Loop loop, const std::function<bool(const Loop &)> &still_fails) {
  return Reducer(std::move(loop), still_fails).reduce();
}

} // namespace kweld::test
