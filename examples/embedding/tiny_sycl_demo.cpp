// Run it with KWELD_STATS=stats.json to see that two kernels reach the driver as one.
#include "tiny_sycl.hpp"

#include <cstdio>
#include <numeric>

namespace {

const char *const source = R"(
  kernel void square(global float *out, global const float *in) {
    out[get_global_id(0)] = in[get_global_id(0)] * in[get_global_id(0)];
  }
  kernel void shift(global float *out, global const float *in, float by) {
    out[get_global_id(0)] = in[get_global_id(0)] + by;
  })";

cl_device_id first_device() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  tiny_sycl::check(clGetPlatformIDs(1, &platform, nullptr));
  tiny_sycl::check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  return device;
}

} // namespace

int main() try {
  tiny_sycl::queue queue(first_device());
  const auto program = queue.build(source);

  std::vector<float> values(1024);
  std::iota(values.begin(), values.end(), 0.0F);
  const auto in = queue.make_buffer(values.size(), values.data());
  const auto out = queue.make_buffer<float>(values.size());
  {
    const auto squares = queue.make_buffer<float>(values.size());
    queue.parallel_for(values.size(), {program, "square"}, squares, in);
    queue.parallel_for(values.size(), {program, "shift"}, out, squares, 0.5F);
  }
  std::printf("out[10] = %g\n", queue.read(out)[10]);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
