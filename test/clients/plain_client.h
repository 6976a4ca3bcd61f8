// What the plain C clients share: a queue on the best device, arrays, and the two lines of output.
#pragma once

#include <CL/cl.h>

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  size_t n;
  long iterations;
} Client;

static void check(cl_int status) {
  if (status == CL_SUCCESS)
    return;
  fprintf(stderr, "OpenCL error %d\n", status);
  exit(1);
}

// The first GPU, else the first device.
static cl_device_id best_device(void) {
  enum { most_platforms = 16 };
  cl_platform_id platforms[most_platforms];
  cl_uint count = 0;
  cl_device_id device = NULL;
  check(clGetPlatformIDs(most_platforms, platforms, &count));
  for (cl_uint i = 0; i < count && i < most_platforms; ++i)
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL) == CL_SUCCESS)
      return device;
  check(clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  return device;
}

// The command line is [N ITERATIONS].
static Client start_client(int argc, char **argv, const char *source, size_t n_on_cpu,
                           size_t n_on_gpu, long iterations) {
  cl_device_id device = best_device();
  cl_device_type type = 0;
  check(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof(type), &type, NULL));
  Client client = {.n = type == CL_DEVICE_TYPE_GPU ? n_on_gpu : n_on_cpu, .iterations = iterations};
  if (argc == 3) {
    client.n = strtoul(argv[1], NULL, 10);
    client.iterations = strtol(argv[2], NULL, 10);
  }
  cl_int status = CL_SUCCESS;
  client.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status);
  client.queue = clCreateCommandQueue(client.context, device, 0, &status);
  check(status);
  client.program = clCreateProgramWithSource(client.context, 1, &source, NULL, &status);
  check(status);
  check(clBuildProgram(client.program, 1, &device, "", NULL, NULL));
  return client;
}

static cl_kernel make_kernel(const Client *client, const char *name) {
  cl_int status = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(client->program, name, &status);
  check(status);
  return kernel;
}

static cl_mem make_array(const Client *client) {
  cl_int status = CL_SUCCESS;
  cl_mem array =
      clCreateBuffer(client->context, CL_MEM_READ_WRITE, client->n * sizeof(float), NULL, &status);
  check(status);
  return array;
}

static void *map_array(const Client *client, cl_mem array, cl_map_flags flags) {
  cl_int status = CL_SUCCESS;
  void *bytes = clEnqueueMapBuffer(client->queue, array, CL_TRUE, flags, 0,
                                   client->n * sizeof(float), 0, NULL, NULL, &status);
  check(status);
  return bytes;
}

// Values from 0 to 1.
static cl_mem make_input(const Client *client, uint32_t seed) {
  cl_mem array = make_array(client);
  float *values = map_array(client, array, CL_MAP_WRITE_INVALIDATE_REGION);
  for (size_t i = 0; i < client->n; ++i) {
    seed = seed * 1664525U + 1013904223U;
    values[i] = (float)(seed >> 8U) * 0x1p-24F;
  }
  check(clEnqueueUnmapMemObject(client->queue, array, values, 0, NULL, NULL));
  return array;
}

static void launch(const Client *client, cl_kernel kernel, cl_mem out, cl_mem a, cl_mem b) {
  const cl_mem arguments[] = {out, a, b};
  for (cl_uint i = 0; i < 3; ++i)
    check(clSetKernelArg(kernel, i, sizeof(cl_mem), &arguments[i]));
  check(clEnqueueNDRangeKernel(client->queue, kernel, 1, NULL, &client->n, NULL, 0, NULL, NULL));
}

static double seconds_when_finished(const Client *client) {
  check(clFinish(client->queue));
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void report(const Client *client, cl_mem result, double seconds) {
  const uint32_t *words = map_array(client, result, CL_MAP_READ);
  unsigned long long hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < client->n; ++i)
    hash = (hash ^ words[i]) * 0x100000001b3;
  printf("checksum %016llx\nseconds %.6f\n", hash, seconds);
}
