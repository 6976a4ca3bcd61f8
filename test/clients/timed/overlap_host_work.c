// Each step enqueues two kernels with no clFlush, does 4 ms of host work (a sleep), and reads.
// The device should work meanwhile. The time is that of the median step.
#include "timed.h"

static const char *const source =
    "kernel void churn(global uint *out, global const uint *a, global const uint *b) {\n"
    "  size_t i = get_global_id(0);\n"
    "  uint v = a[i];\n"
    "  for (int j = 0; j < 100; ++j) v = (v ^ v >> 7) * 1664525u + i;\n"
    "  out[i] = v + b[i];\n"
    "}\n";

int main(int argc, char **argv) {
  const Client client = start_client(argc, argv, source, 1U << 14U, 1U << 26U, 60);
  cl_kernel churn = make_kernel(&client, "churn");
  cl_mem value = make_input(&client, 1);
  cl_mem addend = make_input(&client, 2);

  double *times = allocate(client.iterations, sizeof(double));
  for (long step = 0; step < client.iterations; ++step) {
    const double start = seconds_now();
    launch(&client, churn, value, value, addend);
    launch(&client, churn, value, value, addend);
    sleep_milliseconds(4);
    read_one_word(&client, value);
    times[step] = seconds_now() - start;
  }
  report(&client, value, median(times, client.iterations));
  free(times);
  return 0;
}
