// Short launches of a stencil, each of which needs all of the one before: the layer's worst case.
#include "plain_client.h"

static const char *const source =
    "kernel void smooth(global float *out, global const float *in, global const float *heat) {\n"
    "  size_t i = get_global_id(0), n = get_global_size(0);\n"
    "  out[i] = 0.45f * (in[i == 0 ? n - 1 : i - 1] + in[i == n - 1 ? 0 : i + 1]) + heat[i];\n"
    "}\n";

int main(int argc, char **argv) {
  const Client client = start_client(argc, argv, source, 1U << 12U, 1U << 12U, 30000);
  cl_kernel smooth = make_kernel(&client, "smooth");
  cl_mem heat = make_input(&client, 1);
  cl_mem even = make_input(&client, 2);
  cl_mem odd = make_array(&client);

  launch(&client, smooth, odd, even, heat);
  const double start = seconds_when_finished(&client);
  for (long i = 1; i <= client.iterations; ++i) {
    launch(&client, smooth, even, odd, heat);
    launch(&client, smooth, odd, even, heat);
    if (i % 100 == 0)
      check(clFinish(client.queue));
  }
  report(&client, odd, seconds_when_finished(&client) - start);
  return 0;
}
