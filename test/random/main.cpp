// Compares generated kernel sequences, fused against unfused, in several processes side by side.
#include "passes/rules.h"
#include "support/files.h"
#include "test/random/generate/generate.h"
#include "test/random/reducer.h"
#include "test/random/run/job.h"

#include <charconv>
#include <chrono>
#include <iostream>
#include <list>
#include <span>
#include <thread>

namespace kweld::test {
namespace {

constexpr const char *usage = R"(usage: random_sequences [OPTIONS] FIRST_SEED COUNT [JOBS [SECONDS]]
       random_sequences [OPTIONS] print SEED
       random_sequences [OPTIONS] reduce SEED [SECONDS]
       random_sequences [OPTIONS] replay FILE

Each seed is a loop of sequences. No loop starts after SECONDS. The status is 1 if a sequence gives
other bits fused than unfused, is reported by Oclgrind, fails or crashes.
`reduce` prints a smaller loop with the same fault. `replay` runs what it or `print` printed.

  --layer           make plain OpenCL calls under the layer, instead of using the C++ API
  --simulations     generate stencils and sums that repeat for several steps
  --sequences N     give each loop N sequences instead of 6
  --shape gpu|cpu   make plans as for that kind of device
  --low-thresholds  take the paths for large data at small sizes
  --uninitialized   have Oclgrind check for uninitialized values too, in loops that it can follow
  --without RULE    leave out the legality rule of that number
  --until-fault     start no loop after a fault
)";

using Words = std::span<const std::string_view>;

struct UsageError {};

std::uint64_t number_at(Words words, std::size_t index,
                        std::optional<std::uint64_t> otherwise = {}) {
  if (index >= words.size())
    return otherwise ? *otherwise : throw UsageError();
  std::uint64_t number = 0;
  const auto read = std::from_chars(words[index].begin(), words[index].end(), number);
  return read.ec == std::errc() && read.ptr == words[index].end() ? number : throw UsageError();
}

class Deadline {
public:
  Deadline(Words words, std::size_t index) : seconds_(number_at(words, index, UINT32_MAX)) {}

  [[nodiscard]] bool has_passed() const {
    return std::chrono::steady_clock::now() - start_ > std::chrono::duration<double>(seconds_);
  }

private:
  std::uint64_t seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

int summarize(const Tally &tally, const Statistics &statistics) {
  std::cout << "loops: " << tally.loops << "\nsequences: " << tally.sequences
            << "\nfused: " << tally.fused << "\nfused into one launch: " << tally.wholly_fused
            << "\nnot compared, as a property was trusted: " << tally.trusted << '\n';
  for (std::size_t i = 0; i < fault_names.size(); ++i)
    std::cout << fault_names[i] << ": " << tally.faults[i] << '\n';
  for (const auto &[name, count] : statistics)
    std::cout << "  " << name << ": " << count << '\n';
  return tally.sequences != 0 && !tally.first_fault() ? 0 : 1;
}

Job::Generator generator_for(const Setup &setup) {
  return setup.simulates ? generate_simulation : generate_loop;
}

/// Each job takes the seeds of one library. If it dies, another takes the rest of them.
int run_campaign(const Setup &setup, Words words) {
  std::uint64_t next = number_at(words, 0);
  const std::uint64_t end = next + number_at(words, 1);
  const std::uint64_t most_jobs = number_at(words, 2, 1);
  const Deadline deadline(words, 3);
  if (end <= next || most_jobs == 0 || words.size() > 4)
    throw UsageError();

  Tally tally;
  Statistics statistics;
  std::list<Job> jobs;
  for (bool is_over = false; !jobs.empty() || (next < end && !is_over);) {
    while (jobs.size() < most_jobs && next < end && !is_over)
      next = jobs.emplace_back(setup, generator_for(setup), next,
                               std::min(end, round_up(next + 1, seeds_per_library)))
                 .end;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    for (auto job = jobs.begin(); job != jobs.end();) {
      const bool has_ended = job->has_ended(false);
      is_over |=
          deadline.has_passed() || (setup.stops_at_fault && job->progress.tally.first_fault());
      job->progress.should_stop = is_over;
      if (!has_ended) {
        ++job;
        continue;
      }
      tally += job->progress.tally;
      for (const auto &[name, count] : job->statistics)
        statistics[name] += count;
      if (const std::uint64_t rest = job->progress.seed + 1; rest < job->end && !is_over)
        jobs.emplace_back(setup, generator_for(setup), rest, job->end);
      job = jobs.erase(job);
    }
  }
  return summarize(tally, statistics);
}

std::unique_ptr<Job> run_alone(const Setup &setup, const Loop &loop) {
  auto job =
      std::make_unique<Job>(setup, [&](std::uint64_t, const Limits &) { return loop; }, 0, 1);
  job->has_ended(true);
  return job;
}

Loop loop_for_device(const Setup &setup, std::uint64_t seed) {
  return generator_for(setup)(seed, run_alone(setup, {})->progress.limits);
}

int print_reduced(Setup setup, Words words) {
  setup.is_quiet = true;
  const Loop loop = loop_for_device(setup, number_at(words, 1));
  const Deadline deadline(words, 2);
  const std::optional<Fault> fault = run_alone(setup, loop)->progress.tally.first_fault();
  if (!fault)
    throw std::runtime_error("this loop shows no fault");
  std::cout << to_text(reduce(loop, [&](const Loop &candidate) {
    return !deadline.has_passed() &&
           run_alone(setup, candidate)->progress.tally.first_fault() == fault;
  }));
  return 0;
}

int run_command(Words words) {
  Setup setup;
  for (; !words.empty() && words[0].starts_with("--"); words = words.subspan(1)) {
    if (words[0] == "--layer") {
      setup.through_layer = true;
    } else if (words[0] == "--simulations") {
      setup.simulates = true;
    } else if (words[0] == "--sequences") {
      setup.sequences = std::max<std::uint64_t>(number_at(words = words.subspan(1), 0), 1);
    } else if (words[0] == "--low-thresholds") {
      setup.lowers_thresholds = true;
    } else if (words[0] == "--uninitialized") {
      setup.checks_uninitialized = true;
    } else if (words[0] == "--until-fault") {
      setup.stops_at_fault = true;
    } else if (words[0] == "--without") {
      setup.missing_rule = number_at(words = words.subspan(1), 0);
      if (setup.missing_rule > static_cast<unsigned>(passes::Rule::halo))
        throw UsageError();
    } else if (words[0] == "--shape" && words.size() > 1 &&
               (words[1] == "gpu" || words[1] == "cpu")) {
      setup.shape = (words = words.subspan(1))[0];
    } else {
      throw UsageError();
    }
  }
  if (words.size() == 2 && words[0] == "print") {
    std::cout << to_text(trimmed(loop_for_device(setup, number_at(words, 1))));
    return 0;
  }
  if (words.size() == 2 && words[0] == "replay") {
    const auto text = read_file(std::string(words[1]));
    if (!text)
      throw std::runtime_error(text.error().message);
    const std::unique_ptr<Job> job = run_alone(setup, parse_loop(*text));
    return summarize(job->progress.tally, job->statistics);
  }
  if (!words.empty() && words.size() <= 3 && words[0] == "reduce")
    return print_reduced(setup, words);
  return run_campaign(setup, words);
}

} // namespace
} // namespace kweld::test

int main(int argc, char **argv) try {
  return kweld::test::run_command(std::vector<std::string_view>(argv + 1, argv + argc));
} catch (const kweld::test::UsageError &) {
  std::cerr << kweld::test::usage;
  return 2;
} catch (const std::exception &error) {
  std::cerr << "random_sequences: " << error.what() << '\n';
  return 2;
}
