// Each step makes a temporary of N by N floats, fills it, sums its rows and releases it. The form
// `finish` waits in each step, so that one temporary lives at a time.
#include "timed.h"

#include <malloc.h>

static const char *const source =
    "kernel void fill(global float *out, global const float *a, global const float *b) {\n"
    "  size_t i = get_global_id(0);\n"
    "  out[i ^ 1] = a[i & 63] * b[i & 31];\n"
    "}\n"
    "kernel void sum_rows(global float *out, global const float *a, global const float *b) {\n"
    "  size_t row = get_global_id(0), n = get_global_size(0);\n"
    "  float sum = 0;\n"
    "  for (size_t column = 0; column < n; ++column) sum += a[(row * 7 + 1) % n * n + column];\n"
    "  out[row] += sum * b[row];\n"
    "}\n";

int main(int argc, char **argv) {
  // Left to itself, glibc keeps so many freed buffers that the plain peak varies fourfold.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  const int waits = chosen_form(argc, argv, (const char *[]){"ahead", "finish", NULL});
  const Client client = start_client(argc, argv, source, 2048, 2048, 40);
  Client square = client;
  square.n *= client.n;
  cl_kernel fill = make_kernel(&client, "fill");
  cl_kernel sum_rows = make_kernel(&client, "sum_rows");
  cl_mem weights = make_input(&client, 1);
  cl_mem sums = make_input(&client, 2);

  const double start = seconds_when_finished(&client);
  for (long step = 0; step < client.iterations; ++step) {
    cl_mem temporary = make_array(&square);
    launch(&square, fill, temporary, weights, weights);
    launch(&client, sum_rows, sums, temporary, weights);
    check(clReleaseMemObject(temporary));
    if (waits)
      check(clFinish(client.queue));
  }
  report(&client, sums, seconds_when_finished(&client) - start);
  return 0;
}
