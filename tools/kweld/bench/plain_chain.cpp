#include "tools/kweld/bench/plain_chain.h"

#include "runtime/backends/devices.h"
#include "runtime/compile/default_compiler.h"
#include "tools/kweld/bench/chain.h"
#include "tools/kweld/bench/harness.h"

namespace kweld::bench {
namespace {

DriverArgument whole(const std::shared_ptr<Allocation> &memory) {
  return {.kind = ArgumentKind::pointer, .memory = memory.get()};
}

} // namespace

std::shared_ptr<Module> build_plainly(Context &context, const char *source) {
  const Program program{.units = {{.code = source}}};
  if (context.accepts(program))
    return or_throw(context.build(program));
  return or_throw(context.load(or_throw(default_compiler()->translate(program, context.device()))));
}

std::shared_ptr<Context> PlainChain8::default_context() {
  return or_throw(or_throw(default_device())->make_context());
}

PlainChain8::PlainChain8(std::shared_ptr<Context> context, std::size_t items)
    : context_(std::move(context)), items_(items), queue_(or_throw(context_->make_queue({}))),
      profiling_queue_(or_throw(context_->make_queue({.profiling = true}))) {
  const auto module = build_plainly(*context_, chain_source);
  const auto allocate = [&] {
    return or_throw(context_->allocate(MemoryKind::buffer, items * sizeof(float)));
  };
  for (std::size_t which = 0; which < chain_inputs; ++which) {
    const std::vector<float> values = chain_input(which, items);
    inputs_.push_back(allocate());
    or_throw(queue_->write(*inputs_.back(), 0, values.data(), inputs_.back()->size(), {}));
    finish();
  }
  for (std::size_t step = 0; step < chain8_length; ++step) {
    kernels_.push_back(step < 2 ? or_throw(module->make_kernel(chain_kernel_name(step)))
                                : kernels_[step - 2]);
    results_.push_back(allocate());
  }
}

DriverKernel &PlainChain8::by_hand() {
  if (!by_hand_)
    by_hand_ = or_throw(build_plainly(*context_, hand_fused_chain8_source)->make_kernel("by_hand"));
  return *by_hand_;
}

void PlainChain8::enqueue_eight() {
  for (std::size_t step = 0; step < chain8_length; ++step) {
    const std::array arguments{whole(step == 0 ? inputs_[0] : results_[step - 1]),
                               whole(inputs_[chain_operand(step)]), whole(results_[step])};
    or_throw(queue_->launch(*kernels_[step], arguments, {.global = {items_, 1, 1}}, {}));
  }
}

void PlainChain8::launch_by_hand(DriverQueue &queue, std::uint64_t group, DriverEventPtr *done) {
  const std::array arguments{whole(inputs_[0]), whole(inputs_[1]), whole(inputs_[2]),
                             whole(results_.back())};
  const NdRange range{.global = {items_, 1, 1},
                      .local = group == 0 ? Extent{} : Extent{group, 1, 1}};
  or_throw(queue.launch(by_hand(), arguments, range, {.done = done}));
}

void PlainChain8::enqueue_by_hand(std::uint64_t group) { launch_by_hand(*queue_, group, nullptr); }

void PlainChain8::finish() { or_throw(queue_->finish()); }

double PlainChain8::profile_by_hand(std::uint64_t group) {
  DriverEventPtr done;
  launch_by_hand(*profiling_queue_, group, &done);
  or_throw(done->wait());
  const Timestamps times = or_throw(done->timestamps());
  return 1e-9 * static_cast<double>(times.ended - times.started);
}

std::vector<std::uint64_t> PlainChain8::group_sizes() {
  std::vector<std::uint64_t> sizes{0};
  for (std::uint64_t size = 32; size <= std::min(items_, by_hand().limits().max_group_size);
       size *= 2)
    sizes.push_back(size);
  return sizes;
}

} // namespace kweld::bench
