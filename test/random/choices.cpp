#include "test/random/choices.h"

#include <algorithm>
#include <sstream>

namespace kweld::test {
namespace {

constexpr char opens = '\1';
constexpr char separates = '\2';
constexpr char closes = '\3';

/// The separator or the end of the choice in which `at` lies.
std::size_t end_of_alternative(const std::string &marked, std::size_t at) {
  for (int depth = 0; depth > 0 || (marked.at(at) != separates && marked.at(at) != closes); ++at)
    depth += int{marked.at(at) == opens} - int{marked.at(at) == closes};
  return at;
}

/// Calls `visit` with the position of each character and each opening mark that shows.
template <class Visit> void for_each_shown(const std::string &marked, Visit visit) {
  for (std::size_t at = 0; at < marked.size(); ++at) {
    while (marked[at] == separates)
      at = end_of_alternative(marked, at + 1);
    if (marked[at] != closes)
      visit(at);
  }
}

std::vector<std::size_t> shown_choices(const std::string &marked) {
  std::vector<std::size_t> starts;
  for_each_shown(marked, [&](std::size_t at) {
    if (marked[at] == opens)
      starts.push_back(at);
  });
  return starts;
}

std::string indented(const std::string &text) {
  std::istringstream lines(text);
  std::string result;
  std::ptrdiff_t depth = 0;
  for (std::string line; std::getline(lines, line);) {
    line.erase(0, line.find_first_not_of(' '));
    const std::ptrdiff_t own = depth - (line.starts_with('}') ? 1 : 0);
    result.append(2 * std::max<std::ptrdiff_t>(own, 0), ' ').append(line) += '\n';
    depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
  }
  return result;
}

} // namespace

std::string choice(const std::string &text, const std::vector<std::string> &simpler) {
  std::string marked = opens + text;
  for (const std::string &each : simpler)
    marked += separates + each;
  return marked + closes;
}

std::string without_marks(const std::string &marked) {
  std::string text;
  for_each_shown(marked, [&](std::size_t at) {
    if (marked[at] != opens)
      text += marked[at];
  });
  return indented(text);
}

std::size_t count_choices(const std::string &marked) { return shown_choices(marked).size(); }

std::vector<std::string> simplifications(const std::string &marked, std::size_t index) {
  const std::size_t start = shown_choices(marked).at(index);
  std::vector<std::string> texts;
  std::size_t at = end_of_alternative(marked, start + 1);
  while (marked[at] == separates) {
    const std::size_t first = at + 1;
    at = end_of_alternative(marked, first);
    texts.push_back(marked.substr(first, at - first));
  }
  for (std::string &text : texts)
    text = marked.substr(0, start) + text + marked.substr(at + 1);
  return texts;
}

} // namespace kweld::test
