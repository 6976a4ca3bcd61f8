#include "tools/kweld/bench/harness.h"

#include "tools/kweld/json.h"
#include "tools/kweld/wording.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kweld::bench {
namespace {

using cli::formatted;
using cli::Json;

std::string three_digits(double number) {
  return formatted("%.*f", number >= 100 ? 0 : number >= 10 ? 1 : 2, number);
}

std::string markdown_of(const Table &table) {
  std::string text = "### " + table.title + "\n\n" + table.method + "\n\n|";
  std::string rule = "\n|";
  for (const std::string &column : table.columns) {
    text += " " + column + " |";
    rule += "---|";
  }
  text += rule;
  for (const auto &row : table.rows) {
    text += "\n|";
    for (const Cell &cell : row)
      text += " " + cell.text + " |";
  }
  for (const std::string &failure : table.failures)
    text += "\n\n**Failed:** " + failure;
  return text + "\n\n";
}

Json json_of(const Table &table) {
  Json rows = Json::array();
  for (const auto &cells : table.rows) {
    Json &row = rows.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i)
      row[table.columns[i]] = cells[i].number ? Json(*cells[i].number) : Json(cells[i].text);
  }
  return {{"title", table.title},
          {"method", table.method},
          {"rows", rows},
          {"failures", table.failures}};
}

[[noreturn]] void answer_and_exit(int pipe, const std::function<Result<std::string>()> &work) {
  Result<std::string> result;
  try {
    result = work();
  } catch (const std::exception &thrown) {
    result = fail(ErrorKind::driver, thrown.what());
  }
  const std::string &text = result ? *result : result.error().message;
  std::FILE *stream = fdopen(pipe, "w");
  std::fwrite(text.data(), 1, text.size(), stream);
  std::exit(std::fclose(stream) == 0 && result ? 0 : 1);
}

std::string read_to_end(int pipe) {
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = read(pipe, block.data(), block.size())) > 0;)
    text.append(block.data(), size);
  return text;
}

} // namespace

Cell duration_cell(double seconds) {
  if (seconds < 0)
    return {"-" + duration_cell(-seconds).text, seconds};
  if (seconds < 1e-3)
    return {three_digits(seconds * 1e6) + " µs", seconds};
  return {seconds < 1 ? three_digits(seconds * 1e3) + " ms" : three_digits(seconds) + " s",
          seconds};
}

Cell ratio_cell(double ratio) { return {three_digits(ratio) + "x", ratio}; }

Cell bytes_cell(double bytes) { return {formatted("%.1f MiB", bytes / (1 << 20)), bytes}; }

Cell count_cell(std::uint64_t count) {
  const bool as_power = count >= 1024 && std::has_single_bit(count);
  return {as_power ? "2^" + std::to_string(std::countr_zero(count)) : std::to_string(count),
          static_cast<double>(count)};
}

Cell integer_cell(double count) { return {std::to_string(std::llround(count)), count}; }

std::string render(const std::string &suite, const Tables &tables, bool as_json) {
  if (!as_json)
    return cli::joined(tables, "", markdown_of);
  Json all{{"suite", suite}, {"tables", Json::array()}};
  std::ranges::transform(tables, std::back_inserter(all["tables"]), json_of);
  return cli::json_text(all);
}

Contender timed(std::function<void()> work) {
  return [work = std::move(work)] { return seconds_of(work); };
}

std::vector<Samples> sample(const std::vector<Contender> &contenders, const Options &options) {
  const std::size_t fewest_rounds = options.quick ? 3 : 11;
  const std::size_t most_rounds = options.quick ? 3 : 2001;
  const double enough_seconds = 1;

  std::vector<Samples> samples(contenders.size());
  double spent = 0;
  for (std::size_t round = 0;
       round < most_rounds && (round < fewest_rounds || spent < enough_seconds); ++round) {
    const double seconds = seconds_of([&] {
      for (std::size_t turn = 0; turn < contenders.size(); ++turn) {
        const std::size_t next = (round + turn) % contenders.size();
        contenders[next]();
        samples[next].push_back(contenders[next]());
      }
    });
    // The first round includes any compiling.
    spent += round == 0 ? 0 : seconds;
  }
  return samples;
}

double median(Samples samples) {
  const auto middle = samples.begin() + std::ssize(samples) / 2;
  std::ranges::nth_element(samples, middle);
  return *middle;
}

double speedup(const Samples &baseline, const Samples &subject) {
  Samples ratios(baseline.size());
  std::ranges::transform(baseline, subject, ratios.begin(), std::divides());
  return median(std::move(ratios));
}

Cell median_cell(const Samples &seconds) { return duration_cell(median(seconds)); }

Cell speedup_cell(const Samples &baseline, const Samples &subject) {
  return ratio_cell(speedup(baseline, subject));
}

Result<std::string> in_new_process(const std::function<Result<std::string>()> &work) {
  std::array<int, 2> ends{};
  std::fflush(nullptr);
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    return fail(ErrorKind::io, std::string("cannot make a pipe: ") + std::strerror(errno));
  const pid_t child = fork();
  if (child == 0)
    answer_and_exit(ends[1], work);
  close(ends[1]);
  std::string text = read_to_end(ends[0]);
  close(ends[0]);

  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child)
    return fail(ErrorKind::io, std::string("cannot run a process: ") + std::strerror(errno));
  if (WIFSIGNALED(status))
    return fail(ErrorKind::io, std::string("the process died: ") + strsignal(WTERMSIG(status)));
  if (status != 0)
    return fail(ErrorKind::driver, std::move(text));
  return text;
}

double measure_in_new_process(const std::function<double()> &measure) {
  return std::stod(or_throw(in_new_process([&] { return std::to_string(measure()); })));
}

EmptyCache::EmptyCache() {
  // Without a folder the store warns, and the plans stay in memory.
  setenv("KWELD_CACHE_DIR", folder_ ? folder_->path().c_str() : "/dev/null", 1);
  unsetenv("KWELD_CACHE_URL");
}

} // namespace kweld::bench
