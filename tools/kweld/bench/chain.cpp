#include "tools/kweld/bench/chain.h"

namespace kweld::bench {

std::vector<float> chain_input(std::size_t which, std::size_t items) {
  std::vector<float> values(items);
  for (std::size_t i = 0; i < items; ++i)
    values[i] = 0.5F + static_cast<float>((i * (2 * which + 3)) % 1009) / 1009;
  return values;
}

Chain8::Chain8(queue commands, std::size_t items) : commands_(std::move(commands)) {
  const program code = program::from_source(commands_.get_device(), chain_source);
  for (std::size_t which = 0; which < chain_inputs; ++which) {
    const std::vector<float> values = chain_input(which, items);
    inputs_.emplace_back(values.begin(), values.end());
  }
  for (std::size_t step = 0; step < chain8_length; ++step) {
    kernels_.push_back(code.get_kernel(chain_kernel_name(step)));
    results_.emplace_back(range<1>(items));
  }
}

queue Chain8::make_queue(const device &target, bool profiling) {
  using namespace property::queue;
  return queue(target, profiling ? property_list{in_order(), enable_fusion(), enable_profiling()}
                                 : property_list{in_order(), enable_fusion()});
}

std::array<event, 2> Chain8::submit(queue &commands, Fusion fusion, std::size_t items) {
  const property_list none;
  const property_list temporary =
      fusion == Fusion::internalizing ? property::promote_private() : none;
  fusion_wrapper fuser(commands);
  if (fusion != Fusion::none)
    fuser.start_fusion();

  std::array<event, 2> ends;
  for (std::size_t step = 0; step < chain8_length; ++step) {
    const bool first = step == 0;
    const bool last = step + 1 == chain8_length;
    ends[first ? 0 : 1] = commands.submit([&](handler &group) {
      group.parallel_for(
          items, kernels_[step],
          accessor(first ? inputs_[0] : results_[step - 1], read_only, first ? none : temporary),
          accessor(inputs_[chain_operand(step)], read_only),
          accessor(results_[step], write_only, last ? none : temporary));
    });
  }
  if (fusion != Fusion::none)
    fuser.complete_fusion();
  return ends;
}

void Chain8::run(Fusion fusion) {
  submit(commands_, fusion, results_.back().size());
  commands_.wait();
}

std::vector<float> Chain8::take_output() {
  const host_accessor output(results_.back());
  std::vector<float> values(output.begin(), output.end());
  std::ranges::fill(output, 0.0F);
  return values;
}

std::string device_title(const device &target) {
  return target.get_info<info::device::name>() + " (driver " +
         target.get_info<info::device::driver_version>() + ")";
}

} // namespace kweld::bench
