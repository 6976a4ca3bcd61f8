#include "tools/kweld/bench/chain.h"
#include "tools/kweld/bench/plain_chain.h"
#include "tools/kweld/bench/process_memory.h"
#include "tools/kweld/bench/suites.h"

namespace kweld::bench {
namespace {

constexpr std::size_t small_chain_items = 1024;

double memory_without_kweld(int chains) {
  PlainChain8 plain(PlainChain8::default_context(), small_chain_items);
  for (int i = 0; i < chains; ++i) {
    plain.enqueue_by_hand(0);
    plain.finish();
  }
  return resident_memory({"libkweld", "libhiredis", "libssl", "libcrypto"});
}

double memory_with_kweld(int chains) {
  const device target;
  queue commands = Chain8::make_queue(target);
  Chain8 chain(target, small_chain_items);
  for (int i = 0; i < chains; ++i)
    chain.run(commands, Fusion::internalizing);
  return resident_memory();
}

/// Of the second process to do the work: the first fills the caches.
Result<double> measured_warm(double (*measure)(int), int chains) {
  const auto work = [&]() -> Result<std::string> { return std::to_string(measure(chains)); };
  KWELD_TRY(in_new_process(work));
  KWELD_ASSIGN(const std::string bytes, in_new_process(work));
  return std::stod(bytes);
}

} // namespace

Result<Tables> memory_suite(const Options &options) {
  const int chains = options.quick ? 10 : 20000;
  KWELD_ASSIGN(const double without, measured_warm(memory_without_kweld, chains));
  KWELD_ASSIGN(const double with, measured_warm(memory_with_kweld, chains));
  return Tables{{"Memory that the runtime adds",
                 "Resident memory after " + std::to_string(chains) +
                     " runs of a small chain8, in two processes with warm caches. One runs the "
                     "hand-fused kernel on the driver, and does not count kweld's libraries.",
                 {"driver alone", "with kweld", "added"},
                 {{bytes_cell(without), bytes_cell(with), bytes_cell(with - without)}}}};
}

} // namespace kweld::bench
