#include <kweld/kweld.hpp>

#include <iostream>
#include <numeric>
#include <vector>

const char *const source = R"(
  kernel void add(global float *sum, global const float *a, global const float *b) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
  }
  kernel void scale(global float *out, global const float *in, float factor) {
    size_t i = get_global_id(0);
    out[i] = factor * in[i];
  })";

int main() try {
  kweld::queue queue{kweld::property::queue::enable_fusion{}};
  const auto program = kweld::program::from_source(queue.get_device(), source);

  std::vector<float> values(1000);
  std::iota(values.begin(), values.end(), 0.0F);
  const kweld::range size{values.size()};
  const kweld::buffer in{values};
  const kweld::buffer<float> out{size};

  kweld::fusion_wrapper fusion{queue};
  fusion.start_fusion();
  {
    const kweld::buffer<float> sum{size}; // Gone before the fusion ends, so it is never stored.
    queue.parallel_for(size, program.get_kernel("add"), sum, in, in);
    queue.parallel_for(size, program.get_kernel("scale"), out, sum, 1.5F);
  }
  fusion.complete_fusion();

  const kweld::statistics counts = kweld::get_statistics();
  std::cout << "out[10] = " << out.get_host_access()[10] << '\n'
            << counts.kernels_submitted << " kernels ran as " << counts.kernels_launched << ", "
            << counts.buffers_internalized << " buffer internalized\n";
} catch (const kweld::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
