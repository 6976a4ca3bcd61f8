// Compares random kernel sequences, fused against unfused, in several processes side by side.
#include "test/random/runner.h"

#include <atomic>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <iostream>

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kweld::test {
namespace {

constexpr const char *usage =
    "usage: random_sequences [--until-different] FIRST_SEED COUNT [JOBS [SECONDS]]\n"
    "Exits with 1 if any sequence gives other bits fused than unfused, fails or crashes.\n"
    "No new wiring starts after SECONDS.\n";

constexpr std::uint64_t max_jobs = 256;
constexpr unsigned seconds_until_hung = 40;

constexpr std::array reason_names{
#define KWELD_REASON(name, ...) #name,
#include "runtime/model/reasons.def"
#undef KWELD_REASON
};

using Count = std::atomic<std::uint64_t>;

/// In memory that all the processes share.
struct Tally {
  Count next_wiring, wirings, sequences, fused, wholly_fused, trusted, different, failed;
  Count submitted, launched, compilations, internalized;
  std::array<Count, reason_names.size()> refusals;
  std::array<Count, max_jobs> seed_of_job;
};

struct Campaign {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  std::uint64_t jobs = 1;
  std::uint64_t seconds = 365 * 24 * 3600;
  bool until_different = false;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  Tally *tally = nullptr;

  [[nodiscard]] bool is_over() const {
    return (until_different && tally->different != 0) ||
           std::chrono::steady_clock::now() - start > std::chrono::seconds(seconds);
  }
};

void report(const std::string &problem, std::uint64_t seed) {
  std::cout << problem + ": " + to_text(generate_sequence(seed)) << std::flush;
}

void check_seed(Runner &runner, std::uint64_t seed, Tally &tally) {
  const auto [counts, difference] = runner.compare(generate_sequence(seed));
  tally.submitted += counts.kernels_submitted;
  tally.launched += counts.kernels_launched;
  tally.compilations += counts.compilations;
  tally.internalized += counts.buffers_internalized;
  for (std::size_t i = 0; i < reason_names.size(); ++i)
    tally.refusals[i] += counts.refusals.contains(reason_names[i]) ? 1 : 0;
  if (counts.refusals.contains("compiler_failure")) {
    ++tally.failed;
    report("FAILED: compiler_failure", seed);
  }

  // The generator's properties may be false. One that kweld says it trusted excuses any result.
  if (counts.refusals.contains("property_trusted")) {
    ++tally.trusted;
    return;
  }
  if (counts.kernels_launched < counts.kernels_submitted) {
    ++tally.fused;
    tally.wholly_fused += counts.kernels_launched == 1 ? 1 : 0;
  }
  if (!difference.empty()) {
    ++tally.different;
    report("DIFFERENT: " + difference, seed);
  }
}

void work(const Campaign &campaign, std::size_t job) {
  Tally &tally = *campaign.tally;
  const std::uint64_t end = campaign.first + campaign.count;
  Runner runner;
  while (!campaign.is_over()) {
    const std::uint64_t base = tally.next_wiring++ * seeds_per_wiring;
    if (base >= end)
      return;
    ++tally.wirings;
    for (auto seed = std::max(base, campaign.first); seed < std::min(base + seeds_per_wiring, end);
         ++seed) {
      tally.seed_of_job[job] = seed;
      ++tally.sequences;
      alarm(seconds_until_hung);
      try {
        check_seed(runner, seed, tally);
      } catch (const exception &error) {
        ++tally.failed;
        report(std::string("FAILED: ") + error.what(), seed);
      }
    }
  }
}

constexpr int cannot_start = 2;

pid_t start_job(const Campaign &campaign, std::size_t job) {
  const pid_t child = fork();
  if (child != 0)
    return child;
  try {
    work(campaign, job);
    std::exit(0);
  } catch (const exception &error) {
    std::cerr << error.what() << '\n';
    std::exit(cannot_start);
  }
}

/// A job that dies is reported with its seed, and replaced.
void supervise(const Campaign &campaign) {
  std::map<pid_t, std::size_t> jobs;
  for (std::size_t job = 0; job < campaign.jobs; ++job)
    jobs[start_job(campaign, job)] = job;
  int status = 0;
  for (pid_t ended = wait(&status); ended > 0; ended = wait(&status)) {
    if (status == 0)
      continue;
    const std::size_t job = jobs.at(ended);
    const bool goes_on = WIFSIGNALED(status) && campaign.tally->failed < campaign.count;
    ++campaign.tally->failed;
    if (!goes_on)
      continue;
    report("CRASHED with signal " + std::to_string(WTERMSIG(status)),
           campaign.tally->seed_of_job[job]);
    jobs[start_job(campaign, job)] = job;
  }
}

void print_summary(const Tally &tally) {
  std::cout << "sequences: " << tally.sequences << "\nwirings: " << tally.wirings
            << "\nfused: " << tally.fused << "\nfused into one launch: " << tally.wholly_fused
            << "\nnot compared, as a property was trusted: " << tally.trusted
            << "\ndifferent: " << tally.different << "\nfailed: " << tally.failed
            << "\nkernels submitted: " << tally.submitted
            << "\nkernels launched: " << tally.launched << "\ncompilations: " << tally.compilations
            << "\nbuffers internalized: " << tally.internalized << '\n';
  for (std::size_t i = 0; i < reason_names.size(); ++i)
    if (tally.refusals[i] != 0)
      std::cout << "sequences with " << reason_names[i] << ": " << tally.refusals[i] << '\n';
}

bool parse(std::span<char *> words, Campaign &campaign) {
  campaign.until_different = !words.empty() && std::string_view(words[0]) == "--until-different";
  words = words.subspan(campaign.until_different ? 1 : 0);
  const std::array fields{&campaign.first, &campaign.count, &campaign.jobs, &campaign.seconds};
  if (words.size() < 2 || words.size() > fields.size())
    return false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (const auto read = std::from_chars(word.begin(), word.end(), *fields[i]);
        read.ec != std::errc() || read.ptr != word.end())
      return false;
  }
  return campaign.count != 0 && campaign.jobs != 0 && campaign.jobs <= max_jobs;
}

} // namespace
} // namespace kweld::test

int main(int argc, char **argv) {
  using namespace kweld::test;
  Campaign campaign;
  void *shared =
      mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED || !parse({argv + 1, argv + argc}, campaign)) {
    std::cerr << usage;
    return cannot_start;
  }
  setenv("KWELD_STRICT", "1", 0);
  // Otherwise PoCL builds every kernel again for every work-group size.
  setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);

  Tally &tally = *(campaign.tally = new (shared) Tally);
  tally.next_wiring = campaign.first / seeds_per_wiring;
  supervise(campaign);
  print_summary(tally);
  return tally.sequences != 0 && tally.different + tally.failed == 0 ? 0 : 1;
}
