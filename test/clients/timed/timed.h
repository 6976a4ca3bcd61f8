// What the timed programs share beyond the plain clients.
#pragma once

#include "test/clients/plain_client.h"

// Integer kernels lose no bits, so a launch that is missing or out of order shows in the checksum.
#define INTEGER_KERNEL(name, value)                                                                \
  "kernel void " name "(global uint *out, global const uint *a, global const uint *b) {\n"         \
  "  size_t i = get_global_id(0);\n"                                                               \
  "  out[i] = " value ";\n"                                                                        \
  "}\n"

#define MIX_KERNEL INTEGER_KERNEL("mix_in", "a[i] * 3 + b[i]")

static inline void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  check(memory ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY);
  return memory;
}

static inline void sleep_milliseconds(long count) {
  nanosleep(&(struct timespec){.tv_nsec = count * 1000000}, NULL);
}

static inline void read_one_word(const Client *client, cl_mem array) {
  uint32_t word = 0;
  check(clEnqueueReadBuffer(client->queue, array, CL_TRUE, 0, sizeof(word), &word, 0, NULL, NULL));
}

static inline int compare_doubles(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static inline double median(double *samples, long count) {
  qsort(samples, count, sizeof(double), compare_doubles);
  return samples[count / 2];
}

// Builds a program that differs with `number`, and launches its kernel once.
static inline cl_program run_new_program(Client client, const char *comment, long number,
                                         cl_mem value) {
  char source[512];
  snprintf(source, sizeof(source), "// %s\n" INTEGER_KERNEL("scale", "a[i] * %ld + b[i]"), comment,
           2 * number + 2);
  client.program = build_program(&client, source);
  cl_kernel scale = make_kernel(&client, "scale");
  launch(&client, scale, value, value, value);
  check(clReleaseKernel(scale));
  return client.program;
}
