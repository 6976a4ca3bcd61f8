// vkfft_filter SIDE STEPS: takes a square of complex numbers to frequencies and back, with VkFFT.
#define VKFFT_BACKEND 3
#include "../client.hpp"

#include <vkFFT.h>

int main(int argc, char **argv) {
  if (argc != 3)
    return client::usage("SIDE STEPS");
  const std::uint64_t side = std::stoul(argv[1]);
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  client::check(clGetPlatformIDs(1, &platform, nullptr));
  client::check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  std::vector<float> values = client::uniform(2 * side * side, -1, 1, 1);
  std::uint64_t bytes = values.size() * sizeof(float);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values.data(), nullptr);

  VkFFTConfiguration shape{};
  shape.FFTdim = 2;
  shape.size[0] = shape.size[1] = side;
  shape.normalize = 1;
  shape.platform = &platform;
  shape.device = &device;
  shape.context = &context;
  shape.buffer = &buffer;
  shape.bufferSize = &bytes;
  VkFFTApplication fft{};
  client::check(initializeVkFFT(&fft, shape));

  VkFFTLaunchParams launch{};
  launch.commandQueue = &queue;
  const auto step = [&] {
    client::check(VkFFTAppend(&fft, -1, &launch));
    client::check(VkFFTAppend(&fft, 1, &launch));
  };
  const auto fetch = [&] {
    client::check(
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, values.data(), 0, nullptr, nullptr));
  };
  client::report(values, client::time_loop(std::stoi(argv[2]), step, fetch));
}
