// Enqueues two small kernels and sleeps until the second's callback, with no clFlush. The form
// `release` also releases the queue, which flushes it. The time is that of the median round.
#include "timed.h"

#include <semaphore.h>

static void CL_CALLBACK wake(cl_event event, cl_int status, void *semaphore) {
  (void)event;
  check(status);
  sem_post(semaphore);
}

int main(int argc, char **argv) {
  const int releases = chosen_form(argc, argv, (const char *[]){"alone", "release", NULL});
  const Client client = start_client(argc, argv, MIX_KERNEL, 256, 256, 200);
  cl_kernel mix = make_kernel(&client, "mix_in");
  cl_mem value = make_input(&client, 1);
  cl_mem addend = make_input(&client, 2);
  sem_t done;
  sem_init(&done, 0, 0);

  double *times = allocate(client.iterations, sizeof(double));
  for (long round = 0; round < client.iterations; ++round) {
    const double start = seconds_now();
    cl_event event = NULL;
    launch(&client, mix, value, value, addend);
    launch_with_event(&client, mix, value, value, addend, &event);
    check(clSetEventCallback(event, CL_COMPLETE, wake, &done));
    if (releases) {
      check(clRetainCommandQueue(client.queue));
      check(clReleaseCommandQueue(client.queue));
    }
    sem_wait(&done);
    check(clReleaseEvent(event));
    times[round] = seconds_now() - start;
  }
  report(&client, value, median(times, client.iterations));
  free(times);
  return 0;
}
