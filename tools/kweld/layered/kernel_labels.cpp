#include "tools/kweld/layered/kernel_labels.h"

#include <algorithm>
#include <cxxabi.h>
#include <memory>
#include <sstream>

namespace kweld::cli {
namespace {

constexpr std::size_t longest_name = 48;
constexpr std::size_t longest_line = 160;

std::string shortened(const std::string &text, std::size_t limit) {
  return text.size() <= limit ? text : text.substr(0, limit - 3) + "...";
}

/// SYCL names a kernel after a type, such as that of its lambda.
std::string demangled(const std::string &name) {
  const std::unique_ptr<char, void (*)(void *)> plain(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)
                             : nullptr,
      std::free);
  constexpr std::string_view type_prefix = "typeinfo name for ";
  const std::string text = plain ? plain.get() : name;
  return text.starts_with(type_prefix) ? text.substr(type_prefix.size()) : text;
}

/// Leaves out parameter lists and SYCL's own namespaces, which are the same in every name.
std::string abbreviated(const std::string &name) {
  std::string text;
  int depth = 0;
  for (const char letter : name) {
    depth += letter == '(' ? 1 : 0;
    text.append(depth == 0 ? 1 : 0, letter);
    depth -= letter == ')' && depth > 0 ? 1 : 0;
  }
  for (const std::string_view noise : {"sycl::_V1::", "detail::", "::operator const", "::operator"})
    for (std::size_t at = text.find(noise); at != std::string::npos; at = text.find(noise))
      text.erase(at, noise.size());
  return shortened(text, longest_name);
}

std::vector<std::string> trimmed_lines(const std::string &source) {
  std::vector<std::string> lines;
  std::istringstream stream(source);
  for (std::string line; std::getline(stream, line);)
    lines.push_back(line.erase(0, line.find_first_not_of(" \t")));
  return lines;
}

} // namespace

KernelLabels::KernelLabels(const std::vector<record::Report> &reports) {
  for (const record::Report &report : reports)
    for (const record::ReportedSequence &sequence : report.sequences)
      for (const record::ReportedLaunch &launch : sequence.launches)
        if (launch.program && !find(launch.kernel, report.programs[*launch.program]))
          known_.push_back({launch.kernel, &report.programs[*launch.program],
                            abbreviated(demangled(launch.kernel))});

  std::map<std::string, std::size_t> numbers;
  for (Known &kernel : known_) {
    kernel.label = kernel.short_name;
    if (std::ranges::count(known_, kernel.short_name, &Known::short_name) > 1)
      kernel.label += "#" + std::to_string(++numbers[kernel.short_name]);
  }
}

const KernelLabels::Known *KernelLabels::find(const std::string &name,
                                              const record::ReportedProgram &program) const {
  const auto found = std::ranges::find_if(known_, [&](const Known &each) {
    return each.name == name && each.program->digest == program.digest;
  });
  return found == known_.end() ? nullptr : &*found;
}

std::string KernelLabels::of(const record::Report &report,
                             const record::ReportedLaunch &launch) const {
  return launch.program ? find(launch.kernel, report.programs[*launch.program])->label
                        : launch.kernel;
}

/// Of the lines that the fewest of its namesakes have, the last: that is usually the body's.
std::string KernelLabels::distinction_of(const Known &kernel) const {
  std::vector<const std::string *> others;
  for (const Known &other : known_)
    if (other.name == kernel.name && &other != &kernel)
      others.push_back(&other.program->source);
  if (others.empty())
    return demangled(kernel.name);

  const auto lines = trimmed_lines(kernel.program->source);
  const auto sharers = [&](const std::string &line) {
    return std::ranges::count_if(
        others, [&](auto *source) { return source->find(line) != std::string::npos; });
  };
  const auto rarest = std::ranges::min_element(lines.rbegin(), lines.rend(), {}, sharers);
  if (rarest != lines.rend() && sharers(*rarest) < std::ssize(others))
    return "line " + std::to_string(lines.rend() - rarest) + ": " +
           shortened(*rarest, longest_line);
  return "program " + kernel.program->digest.hex().substr(0, 8) + ", built with '" +
         kernel.program->options + "'";
}

std::vector<KernelNote> KernelLabels::notes() const {
  std::vector<KernelNote> notes;
  for (const Known &kernel : known_)
    if (kernel.label != kernel.name)
      notes.push_back({kernel.label, distinction_of(kernel)});
  return notes;
}

std::string source_line(const std::string &source, std::size_t number) {
  const auto lines = trimmed_lines(source);
  return number >= 1 && number <= lines.size() ? shortened(lines[number - 1], longest_line) : "";
}

} // namespace kweld::cli
