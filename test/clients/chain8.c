// Eight kernels that add and multiply in turn, with seven temporaries made and released each time.
#include "plain_client.h"

static const char *const source =
    "kernel void add(global float *out, global const float *a, global const float *b) {\n"
    "  size_t i = get_global_id(0);\n"
    "  out[i] = a[i] + b[i];\n"
    "}\n"
    "kernel void multiply(global float *out, global const float *a, global const float *b) {\n"
    "  size_t i = get_global_id(0);\n"
    "  out[i] = a[i] * b[i];\n"
    "}\n";

static void run_chain(const Client *client, const cl_kernel kernels[2], const cl_mem inputs[3],
                      cl_mem result) {
  cl_mem value = inputs[0];
  for (int step = 0; step < 8; ++step) {
    cl_mem next = step == 7 ? result : make_array(client);
    launch(client, kernels[step % 2], next, value, inputs[(step + 1) % 3]);
    if (step > 0)
      check(clReleaseMemObject(value));
    value = next;
  }
}

int main(int argc, char **argv) {
  const Client client = start_client(argc, argv, source, 1U << 22U, 1U << 27U, 20);
  const cl_kernel kernels[] = {make_kernel(&client, "add"), make_kernel(&client, "multiply")};
  const cl_mem inputs[] = {make_input(&client, 1), make_input(&client, 2), make_input(&client, 3)};
  cl_mem result = make_array(&client);

  run_chain(&client, kernels, inputs, result);
  const double start = seconds_when_finished(&client);
  // Waiting each time keeps one round's stores from being dropped in favour of the next's.
  for (long i = 0; i < client.iterations; ++i) {
    run_chain(&client, kernels, inputs, result);
    check(clFinish(client.queue));
  }
  report(&client, result, seconds_when_finished(&client) - start);
  return 0;
}
