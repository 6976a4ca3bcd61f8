#pragma once

#include "support/result.h"
#include "tools/kweld/layered/child.h"

#include <chrono>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace kweld::bench {

/// For code that is being timed, where a failure ends the suite.
template <class T> T or_throw(Result<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>)
    return *std::move(result);
}

struct Options {
  /// Smaller sizes and fewer rounds: enough to see that a suite works, not to judge speed.
  bool quick = false;
  /// For whole programs: how often each is timed, if not 0, and patterns for the clients to run.
  std::uint64_t rounds = 0;
  std::vector<std::string> only;
};

/// Markdown shows the text. JSON shows the number, if there is one: seconds, bytes or a ratio.
struct Cell {
  Cell(std::string shown, std::optional<double> exact = std::nullopt)
      : text(std::move(shown)), number(exact) {}
  Cell(const char *shown) : text(shown) {}

  std::string text;
  std::optional<double> number;
};

Cell duration_cell(double seconds);
Cell ratio_cell(double ratio);
Cell bytes_cell(double bytes);
/// A power of two shows as one.
Cell count_cell(std::uint64_t count);
/// Always in digits, and rounded to a whole number.
Cell integer_cell(double count);

struct Table {
  std::string title;
  /// How the figures were obtained, and any target.
  std::string method;
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
  /// Why rows are missing. With any, the command fails once it has printed the rest.
  std::vector<std::string> failures;
};

using Tables = std::vector<Table>;

/// Markdown, or one JSON object: the suite's name, and its tables with an object for each row.
std::string render(const std::string &suite, const Tables &tables, bool as_json);

/// Does the work once, and gives the seconds that count.
using Contender = std::function<double()>;

template <class Work> double seconds_of(Work &&work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// A contender for which all of `work` counts.
Contender timed(std::function<void()> work);

/// One contender's times, round by round.
using Samples = std::vector<double>;

/// Runs the contenders in turn, round after round, so that the machine's drift touches all alike.
/// Each timed run follows an untimed one of the same contender, which warms the caches.
std::vector<Samples> sample(const std::vector<Contender> &contenders, const Options &options);

double median(Samples samples);
/// The median, over the rounds, of how many times faster `subject` was than `baseline`.
double speedup(const Samples &baseline, const Samples &subject);
Cell median_cell(const Samples &seconds);
Cell speedup_cell(const Samples &baseline, const Samples &subject);

/// Runs `work` in a forked child, and gives what it returned or threw. The caller must not have
/// loaded a driver.
Result<std::string> in_new_process(const std::function<Result<std::string>()> &work);
/// Likewise for a number. It throws on failure.
double measure_in_new_process(const std::function<double()> &measure);

/// Points the stores of this process and its children at an empty folder, until it is destroyed.
class EmptyCache {
public:
  EmptyCache();

private:
  Result<cli::Scratch> folder_ = cli::Scratch::create();
};

} // namespace kweld::bench
