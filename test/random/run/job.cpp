#include "test/random/run/job.h"

#include "support/files.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <sstream>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kweld::test {
namespace {

constexpr unsigned seconds_until_hung = 180;

struct Finding {
  Fault fault;
  std::string detail;
};

void record(const Finding &finding, const std::string &place, Tally &tally, const Setup &setup) {
  const auto fault = static_cast<std::size_t>(finding.fault);
  ++tally.faults[fault];
  if (!setup.is_quiet)
    std::cout << place + " " + fault_names[fault] + ": " + finding.detail + "\n" << std::flush;
}

std::optional<Finding> first_difference(const Outcome &plain, const Outcome &fused) {
  for (std::size_t i = 0; i < plain.contents.size(); ++i) {
    const Bytes &wanted = plain.contents[i];
    if (const auto at = std::ranges::mismatch(wanted, fused.contents[i]).in1; at != wanted.end())
      return Finding{Fault::different, "memory " + std::to_string(i) + " at byte " +
                                           std::to_string(at - wanted.begin())};
  }
  return std::nullopt;
}

std::optional<Finding> check_sequence(Host &host, const Loop &loop, const Sequence &sequence,
                                      Job::Progress &progress) try {
  progress.is_fusing = false;
  const Outcome plain = host.run(loop.sources, sequence, false);
  if (!plain.reports.empty())
    return Finding{Fault::unclean, plain.reports};
  progress.is_fusing = true;
  ++progress.tally.sequences;
  const Outcome fused = host.run(loop.sources, sequence, true);
  if (fused.refusals.contains("compiler_failure"))
    return Finding{Fault::failed, "compiler_failure"};
  // The generator's properties may be false. One that kweld says it trusted excuses any result.
  if (fused.refusals.contains("property_trusted")) {
    ++progress.tally.trusted;
    return std::nullopt;
  }
  const std::size_t kernels =
      std::ranges::count(sequence.commands, Command::Kind::kernel, &Command::kind);
  if (fused.launches < kernels) {
    ++progress.tally.fused;
    progress.tally.wholly_fused += fused.launches == 1 ? 1 : 0;
  }
  if (!fused.reports.empty())
    return Finding{Fault::reported, fused.reports};
  return first_difference(plain, fused);
} catch (const std::exception &error) {
  return Finding{progress.is_fusing ? Fault::failed : Fault::invalid, error.what()};
}

void check_loop(Host &host, const Loop &loop, Job::Progress &progress, const Setup &setup) {
  ++progress.tally.loops;
  for (std::size_t i = 0; i < loop.sequences.size(); ++i) {
    alarm(seconds_until_hung);
    if (const auto finding = check_sequence(host, loop, unrolled(loop.sequences[i]), progress))
      return record(*finding,
                    "seed " + std::to_string(progress.seed) + ", sequence " + std::to_string(i),
                    progress.tally, setup);
  }
}

void set_variables(const Setup &setup, const std::string &folder) {
  // No plan of another shape or compiler may be met, and the cache's key knows nothing of those.
  setenv("KWELD_CACHE_DIR", (folder + "/cache").c_str(), 1);
  unsetenv("KWELD_CACHE_URL");
  setenv("KWELD_STATS", (folder + "/stats.json").c_str(), 1);
  setenv("KWELD_STRICT", "1", 0);
  setenv("KWELD_RELAXED_MATH", "0", 0);
  setenv("OCLGRIND_UNINITIALIZED", setup.checks_uninitialized ? "1" : "0", 1);
  // Otherwise PoCL builds every kernel again for every work-group size.
  setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
  if (setup.shape.empty() && !setup.lowers_thresholds && !setup.missing_rule)
    return;
  setenv("KWELD_JIT", (own_prefix() + "/bin/jit_for_tests").c_str(), 1);
  setenv("KWELD_TEST_SHAPE", setup.shape.c_str(), 1);
  setenv("KWELD_TEST_LOW_THRESHOLDS", setup.lowers_thresholds ? "1" : "0", 1);
  setenv("KWELD_TEST_SMALL_TILES", setup.simulates ? "1" : "0", 1);
  setenv("KWELD_TEST_MISSING_RULE",
         setup.missing_rule ? std::to_string(*setup.missing_rule).c_str() : "", 1);
}

[[noreturn]] void work(const Setup &setup, const Job::Generator &generate, std::uint64_t end,
                       Job::Progress &progress) try {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Never destroyed: it is the exit of a program with live objects that writes the statistics.
  Host &host = *(setup.through_layer ? make_layer_host() : make_api_host()).release();
  progress.limits = host.limits();
  progress.limits.is_for_uninitialized_check = setup.checks_uninitialized;
  progress.limits.sequences = setup.sequences;
  progress.has_started = true;
  if (setup.is_quiet && !std::freopen("/dev/null", "w", stderr))
    std::exit(1);
  for (auto seed = progress.seed; seed < end && !progress.should_stop; ++seed) {
    progress.seed = seed;
    progress.is_fusing = false;
    check_loop(host, generate(seed, progress.limits), progress, setup);
    if (setup.stops_at_fault && progress.tally.first_fault())
      break;
  }
  std::exit(0);
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  std::exit(1);
}

Statistics read_statistics(const std::string &path) {
  std::string text = read_file(path).value_or("");
  std::ranges::replace_if(text, [](char each) { return std::strchr("{}\":,", each); }, ' ');
  Statistics statistics;
  std::istringstream words(text);
  for (std::string name; words >> name;)
    if (name != "refusals")
      words >> statistics[name];
  return statistics;
}

Job::Progress &shared_progress() {
  void *shared = mmap(nullptr, sizeof(Job::Progress), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED)
    throw std::bad_alloc();
  return *new (shared) Job::Progress;
}

} // namespace

Tally &Tally::operator+=(const Tally &more) {
  for (const auto count :
       {&Tally::loops, &Tally::sequences, &Tally::fused, &Tally::wholly_fused, &Tally::trusted})
    this->*count += more.*count;
  std::ranges::transform(faults, more.faults, faults.begin(), std::plus());
  return *this;
}

std::optional<Fault> Tally::first_fault() const {
  const auto *found = std::ranges::find_if(faults, [](std::uint64_t count) { return count != 0; });
  return found == faults.end() ? std::nullopt : std::optional(Fault(found - faults.begin()));
}

Job::Job(const Setup &setup, const Generator &generate, std::uint64_t first, std::uint64_t end)
    : progress(shared_progress()), end(end), setup_(setup), first_(first),
      folder_(std::filesystem::temp_directory_path() / "kweld-random-XXXXXX") {
  progress.seed = first;
  std::cout.flush();
  process_ = mkdtemp(folder_.data()) ? fork() : -1;
  if (process_ < 0)
    throw std::runtime_error(std::string("cannot start a job: ") + std::strerror(errno));
  if (process_ == 0) {
    set_variables(setup, folder_);
    work(setup, generate, end, progress);
  }
}

Job::~Job() {
  if (process_ > 0) {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
  munmap(&progress, sizeof(progress));
}

bool Job::has_ended(bool waits) {
  int status = 0;
  if (waitpid(process_, &status, waits ? 0 : WNOHANG) == 0)
    return false;
  process_ = 0;
  if (!progress.has_started)
    throw std::runtime_error("a job could not open the device");
  statistics = read_statistics(folder_ + "/stats.json");
  const std::string last = std::to_string(progress.seed);
  if (status != 0)
    record({progress.is_fusing ? Fault::failed : Fault::unclean,
            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "the process exited"},
           "seed " + last, progress.tally, setup_);
  else if (setup_.through_layer && statistics.contains("compiler_failure"))
    record({Fault::failed, "compiler_failure"},
           "one of seeds " + std::to_string(first_) + " to " + last, progress.tally, setup_);
  return true;
}

} // namespace kweld::test
