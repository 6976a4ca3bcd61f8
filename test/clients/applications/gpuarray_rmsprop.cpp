// gpuarray_rmsprop SIDE STEPS: RMSProp on a square of weights, with Theano's array library.
#include "../client.hpp"

#include <gpuarray/array.h>
#include <gpuarray/elemwise.h>

/// Compiles an assignment to the array `z` from the arrays `x` and `y`, and gives its launcher.
static auto elementwise(gpucontext *context, const char *statement) {
  gpuelemwise_arg arrays[] = {
      {"z", GA_FLOAT, GE_WRITE}, {"x", GA_FLOAT, GE_READ}, {"y", GA_FLOAT, GE_READ}};
  GpuElemwise *kernel = GpuElemwise_new(context, "", statement, 3, arrays, 2, 0);
  client::check(kernel == nullptr);
  return [kernel](GpuArray &z, GpuArray &x, GpuArray &y) {
    void *arguments[] = {&z, &x, &y};
    client::check(GpuElemwise_call(kernel, arguments, GE_BROADCAST));
  };
}

int main(int argc, char **argv) {
  if (argc != 3)
    return client::usage("SIDE STEPS");
  const std::size_t side = std::stoul(argv[1]);
  gpucontext_props *properties = nullptr;
  gpucontext *context = nullptr;
  client::check(gpucontext_props_new(&properties));
  client::check(gpucontext_props_opencl_dev(properties, 0, 0));
  client::check(gpucontext_init(&context, "opencl", properties));
  auto make = [&, seed = 0U](std::size_t rows) mutable {
    const std::size_t shape[] = {rows, side};
    const std::vector<float> values = client::uniform(rows * side, 0.1F, 1, ++seed);
    GpuArray array;
    client::check(GpuArray_empty(&array, context, GA_FLOAT, 2, shape, GA_C_ORDER));
    client::check(GpuArray_write(&array, values.data(), values.size() * sizeof(float)));
    return array;
  };
  GpuArray weights = make(side), target = make(1), gradient = make(side), squares = make(side);
  const auto subtract = elementwise(context, "z = x - y");
  const auto average = elementwise(context, "z = 0.9f * x + 0.1f * y * y");
  const auto scale = elementwise(context, "z = 0.01f * x / (sqrt(y) + 1e-6f)");

  std::vector<float> result(side * side);
  const auto step = [&] {
    subtract(gradient, weights, target);
    average(squares, squares, gradient);
    scale(gradient, gradient, squares);
    subtract(weights, weights, gradient);
  };
  const auto fetch = [&] {
    client::check(GpuArray_read(result.data(), result.size() * sizeof(float), &weights));
  };
  client::report(result, client::time_loop(std::stoi(argv[2]), step, fetch));
}
