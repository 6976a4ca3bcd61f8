// Cycles 50 times through ITERATIONS different sequences of six small kernels, with a scalar that
// changes at every step, and waits after each sequence.
#include "timed.h"

#define WITH_SCALAR(name, value)                                                                   \
  "kernel void " name "(global uint *out, global const uint *a, uint s) {\n"                       \
  "  size_t i = get_global_id(0);\n"                                                               \
  "  out[i] = " value ";\n"                                                                        \
  "}\n"

static const char *const source =
    WITH_SCALAR("k0", "a[i] * 3 + s") WITH_SCALAR("k1", "(a[i] ^ s) + i")
        WITH_SCALAR("k2", "(a[i] >> 1) + s * 7") WITH_SCALAR("k3", "out[i] + a[i] - s") MIX_KERNEL;

static void run_sequence(const Client *client, const cl_kernel kernels[4], const cl_mem arrays[4],
                         unsigned shape, cl_uint scalar) {
  for (int i = 0; i < 6; ++i) {
    const int out = rand_r(&shape) % 4, in = (out + 1 + rand_r(&shape) % 3) % 4;
    cl_kernel kernel = kernels[rand_r(&shape) % 4];
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &arrays[out]));
    check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &arrays[in]));
    check(clSetKernelArg(kernel, 2, sizeof(scalar), &scalar));
    check(clEnqueueNDRangeKernel(client->queue, kernel, 1, NULL, &client->n, NULL, 0, NULL, NULL));
  }
  check(clFinish(client->queue));
}

int main(int argc, char **argv) {
  const Client client = start_client(argc, argv, source, 256, 256, 200);
  const cl_kernel kernels[] = {make_kernel(&client, "k0"), make_kernel(&client, "k1"),
                               make_kernel(&client, "k2"), make_kernel(&client, "k3")};
  cl_mem arrays[4];
  for (int i = 0; i < 4; ++i)
    arrays[i] = make_input(&client, i);

  const double start = seconds_when_finished(&client);
  for (long step = 0; step < 50 * client.iterations; ++step)
    run_sequence(&client, kernels, arrays, step % client.iterations, step);
  const double seconds = seconds_now() - start;

  cl_kernel mix = make_kernel(&client, "mix_in");
  for (int i = 1; i < 4; ++i)
    launch(&client, mix, arrays[0], arrays[0], arrays[i]);
  report(&client, arrays[0], seconds);
  return 0;
}
