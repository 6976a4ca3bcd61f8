// Enqueues ITERATIONS native kernels behind one user event, and then opens it.
#include "timed.h"

static unsigned long long hash;

static void CL_CALLBACK add_to_hash(void *number) { hash = hash * 31 + *(const long *)number; }

int main(int argc, char **argv) {
  const Client client = start_client(argc, argv, MIX_KERNEL, 1, 1, 5000);
  cl_int status = CL_SUCCESS;
  cl_event gate = clCreateUserEvent(client.context, &status);
  check(status);

  const double start = seconds_now();
  for (long i = 0; i < client.iterations; ++i)
    check(clEnqueueNativeKernel(client.queue, add_to_hash, &i, sizeof(i), 0, NULL, NULL, i == 0,
                                i == 0 ? &gate : NULL, NULL));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  const double seconds = seconds_when_finished(&client) - start;
  printf("checksum %016llx\nseconds %.6f\n", hash, seconds);
  return 0;
}
