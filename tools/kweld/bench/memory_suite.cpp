#include "tools/kweld/bench/chain.h"
#include "tools/kweld/bench/plain_chain.h"
#include "tools/kweld/bench/process_memory.h"
#include "tools/kweld/bench/suites.h"

namespace kweld::bench {
namespace {

constexpr std::size_t small_chain_items = 1024;

void run_on_driver(Context &context, Module &module, int launches) {
  const auto kernel = or_throw(module.make_kernel("by_hand"));
  const auto queue = or_throw(context.make_queue({}));
  std::vector<std::shared_ptr<Allocation>> buffers(chain_inputs + 1);
  std::vector<DriverArgument> arguments;
  for (auto &buffer : buffers) {
    buffer = or_throw(context.allocate(MemoryKind::buffer, small_chain_items * sizeof(float)));
    arguments.push_back({.kind = ArgumentKind::pointer, .memory = buffer.get()});
  }
  for (int i = 0; i < launches; ++i) {
    or_throw(queue->launch(*kernel, arguments, {.global = {small_chain_items, 1, 1}}, {}));
    or_throw(queue->finish());
  }
}

/// The driver gets a binary, as it does from a warm kweld: building source would cost it more.
double memory_without_kweld(int chains) {
  const std::string binary = or_throw(in_new_process([] {
    const auto context = PlainChain8::default_context();
    const auto module = build_plainly(*context, hand_fused_chain8_source);
    run_on_driver(*context, *module, 1);
    return module->binary();
  }));
  return measure_in_new_process([&] {
    const auto context = PlainChain8::default_context();
    const auto module = or_throw(context->load_binary(binary, ""));
    run_on_driver(*context, *module, chains);
    return resident_memory({"libkweld", "libhiredis", "libssl", "libcrypto"});
  });
}

double memory_with_kweld(int chains) {
  const auto work = [&] {
    Chain8 chain(Chain8::make_queue(), small_chain_items);
    for (int i = 0; i < chains; ++i)
      chain.run(Fusion::internalizing);
    return resident_memory();
  };
  // The first process fills the caches.
  measure_in_new_process(work);
  return measure_in_new_process(work);
}

} // namespace

Result<Tables> memory_suite(const Options &options) {
  const int chains = options.quick ? 10 : 20000;
  const double without = memory_without_kweld(chains);
  const double with = memory_with_kweld(chains);
  return Tables{{"Memory that the runtime adds",
                 "Resident memory after " + std::to_string(chains) +
                     " runs of a small chain8, in two processes with warm caches. One runs the "
                     "hand-fused kernel on the driver, and does not count kweld's libraries.",
                 {"driver alone", "with kweld", "added"},
                 {{bytes_cell(without), bytes_cell(with), bytes_cell(with - without)}}}};
}

} // namespace kweld::bench
