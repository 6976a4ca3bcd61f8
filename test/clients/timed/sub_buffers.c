// Carves one buffer into ITERATIONS sub-buffers, and runs a chain of kernels along them ten times.
// After every fourth comes one that may print, and so cannot fuse.
#include "timed.h"

static const char *const source =
    MIX_KERNEL "kernel void tally(global uint *out, global const uint *a, global const uint *b) {\n"
               "  size_t i = get_global_id(0);\n"
               "  if (a[i] == 0 && b[i] == 0) printf(\"zero\\n\");\n"
               "}\n";

int main(int argc, char **argv) {
  const Client client = start_client(argc, argv, source, 256, 256, 500);
  cl_kernel mix = make_kernel(&client, "mix_in");
  cl_kernel tally = make_kernel(&client, "tally");
  Client whole = client;
  whole.n *= client.iterations;
  cl_mem arena = make_input(&whole, 1);
  cl_mem *parts = allocate(client.iterations, sizeof(cl_mem));
  for (long i = 0; i < client.iterations; ++i) {
    const cl_buffer_region region = {i * client.n * sizeof(uint32_t), client.n * sizeof(uint32_t)};
    cl_int status = CL_SUCCESS;
    parts[i] = clCreateSubBuffer(arena, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    check(status);
  }

  const double start = seconds_when_finished(&client);
  for (int pass = 0; pass < 10; ++pass) {
    for (long i = 1; i < client.iterations; ++i) {
      launch(&client, mix, parts[i], parts[i - 1], parts[i]);
      if (i % 4 == 0)
        launch(&client, tally, parts[i], parts[i - 1], parts[i]);
    }
    check(clFinish(client.queue));
  }
  report(&client, parts[client.iterations - 1], seconds_now() - start);
  free(parts);
  return 0;
}
