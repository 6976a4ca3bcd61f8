// What the plain C clients share: a queue on the best device, arrays, and the two lines of output.
#pragma once

#include "device.h"

#include <stdint.h>
#include <string.h>
#include <time.h>

typedef struct {
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  size_t n;
  long iterations;
} Client;

static inline cl_command_queue make_queue(const Client *client) {
  cl_int status = CL_SUCCESS;
  cl_command_queue queue = clCreateCommandQueue(client->context, client->device, 0, &status);
  check(status);
  return queue;
}

static inline cl_program build_program(const Client *client, const char *source) {
  cl_int status = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource(client->context, 1, &source, NULL, &status);
  check(status);
  check(clBuildProgram(program, 1, &client->device, "", NULL, NULL));
  return program;
}

// Which of `forms`, a list that ends with NULL, the first argument names.
static inline int chosen_form(int argc, char **argv, const char *const *forms) {
  for (int i = 0; argc > 1 && forms[i]; ++i)
    if (strcmp(argv[1], forms[i]) == 0)
      return i;
  fprintf(stderr, "usage: %s", argv[0]);
  for (int i = 0; forms[i]; ++i)
    fprintf(stderr, "%c%s", i == 0 ? ' ' : '|', forms[i]);
  fputs(" [N ITERATIONS]\n", stderr);
  exit(2);
}

// The command line ends with [N ITERATIONS].
static inline Client start_client(int argc, char **argv, const char *source, size_t n_on_cpu,
                                  size_t n_on_gpu, long iterations) {
  cl_device_id device = best_device();
  cl_device_type type = 0;
  check(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof(type), &type, NULL));
  Client client = {.device = device,
                   .n = type == CL_DEVICE_TYPE_GPU ? n_on_gpu : n_on_cpu,
                   .iterations = iterations};
  if (argc >= 3) {
    client.n = strtoul(argv[argc - 2], NULL, 10);
    client.iterations = strtol(argv[argc - 1], NULL, 10);
  }
  cl_int status = CL_SUCCESS;
  client.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status);
  client.queue = make_queue(&client);
  client.program = build_program(&client, source);
  return client;
}

static inline cl_kernel make_kernel(const Client *client, const char *name) {
  cl_int status = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(client->program, name, &status);
  check(status);
  return kernel;
}

static inline cl_mem make_array(const Client *client) {
  cl_int status = CL_SUCCESS;
  cl_mem array =
      clCreateBuffer(client->context, CL_MEM_READ_WRITE, client->n * sizeof(float), NULL, &status);
  check(status);
  return array;
}

static inline void *map_array(const Client *client, cl_mem array, cl_map_flags flags) {
  cl_int status = CL_SUCCESS;
  void *bytes = clEnqueueMapBuffer(client->queue, array, CL_TRUE, flags, 0,
                                   client->n * sizeof(float), 0, NULL, NULL, &status);
  check(status);
  return bytes;
}

// Values from 0 to 1.
static inline cl_mem make_input(const Client *client, uint32_t seed) {
  cl_mem array = make_array(client);
  float *values = map_array(client, array, CL_MAP_WRITE_INVALIDATE_REGION);
  for (size_t i = 0; i < client->n; ++i) {
    seed = seed * 1664525U + 1013904223U;
    values[i] = (float)(seed >> 8U) * 0x1p-24F;
  }
  check(clEnqueueUnmapMemObject(client->queue, array, values, 0, NULL, NULL));
  return array;
}

static inline void launch_with_event(const Client *client, cl_kernel kernel, cl_mem out, cl_mem a,
                                     cl_mem b, cl_event *event) {
  const cl_mem arguments[] = {out, a, b};
  for (cl_uint i = 0; i < 3; ++i)
    check(clSetKernelArg(kernel, i, sizeof(cl_mem), &arguments[i]));
  check(clEnqueueNDRangeKernel(client->queue, kernel, 1, NULL, &client->n, NULL, 0, NULL, event));
}

static inline void launch(const Client *client, cl_kernel kernel, cl_mem out, cl_mem a, cl_mem b) {
  launch_with_event(client, kernel, out, a, b, NULL);
}

static inline double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double seconds_when_finished(const Client *client) {
  check(clFinish(client->queue));
  return seconds_now();
}

static inline void report(const Client *client, cl_mem result, double seconds) {
  const uint32_t *words = map_array(client, result, CL_MAP_READ);
  unsigned long long hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < client->n; ++i)
    hash = (hash ^ words[i]) * 0x100000001b3;
  printf("checksum %016llx\nseconds %.10f\n", hash, seconds);
}
