// Makes ITERATIONS buffers over disjoint host memory, all alive at once, and uses the last.
#include "timed.h"

int main(int argc, char **argv) {
  const Client client = start_client(argc, argv, MIX_KERNEL, 64, 64, 20000);
  cl_kernel mix = make_kernel(&client, "mix_in");
  cl_mem value = make_input(&client, 1);
  uint32_t *host = allocate(client.iterations * client.n, sizeof(uint32_t));
  for (size_t i = 0; i < client.iterations * client.n; ++i)
    host[i] = i;

  const double start = seconds_when_finished(&client);
  cl_mem last = NULL;
  for (long i = 0; i < client.iterations; ++i) {
    cl_int status = CL_SUCCESS;
    last = clCreateBuffer(client.context, CL_MEM_USE_HOST_PTR, client.n * sizeof(uint32_t),
                          host + i * client.n, &status);
    check(status);
  }
  const double seconds = seconds_now() - start;

  launch(&client, mix, value, value, last);
  report(&client, value, seconds);
  return 0;
}
