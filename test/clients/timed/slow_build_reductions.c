// Each step normalizes every group of 64 by its sum, 16 times over, with the usual tree reduction.
// PoCL takes minutes to build all 16 as one kernel.
#include "timed.h"

static const char *const source =
    MIX_KERNEL "kernel void normalize_groups(global float *out, global const float *a) {\n"
               "  local float sums[64];\n"
               "  size_t i = get_global_id(0), l = get_local_id(0);\n"
               "  sums[l] = a[i];\n"
               "  barrier(CLK_LOCAL_MEM_FENCE);\n"
               "  for (int h = get_local_size(0) / 2; h > 0; h /= 2) {\n"
               "    if (l < h) sums[l] += sums[l + h];\n"
               "    barrier(CLK_LOCAL_MEM_FENCE);\n"
               "  }\n"
               "  out[i] = a[i] / sums[0] + 1;\n"
               "}\n";

enum { launches = 16 };

int main(int argc, char **argv) {
  const Client client = start_client(argc, argv, source, 1024, 1024, 100);
  cl_kernel normalize = make_kernel(&client, "normalize_groups");
  const size_t group = 64;
  cl_mem arrays[launches + 1];
  for (int i = 0; i <= launches; ++i)
    arrays[i] = make_input(&client, i);

  const double start = seconds_when_finished(&client);
  for (long step = 0; step < client.iterations; ++step) {
    for (int i = 0; i < launches; ++i) {
      check(clSetKernelArg(normalize, 0, sizeof(cl_mem), &arrays[i + 1]));
      check(clSetKernelArg(normalize, 1, sizeof(cl_mem), &arrays[i]));
      check(clEnqueueNDRangeKernel(client.queue, normalize, 1, NULL, &client.n, &group, 0, NULL,
                                   NULL));
    }
    check(clFinish(client.queue));
  }
  const double seconds = seconds_now() - start;

  // The values converge, so the last array alone would hide an early mistake.
  cl_kernel mix = make_kernel(&client, "mix_in");
  for (int i = 1; i <= launches; ++i)
    launch(&client, mix, arrays[0], arrays[0], arrays[i]);
  report(&client, arrays[0], seconds);
  return 0;
}
