// Sixteen threads each run a loop of two kernels on buffers of their own, on one queue or on a
// queue each, and wait after every 50 steps.
#include "timed.h"

#include <pthread.h>

enum { thread_count = 16 };

typedef struct {
  pthread_t thread;
  Client client;
  cl_kernel mix, flip;
  cl_mem value, other, addend;
} Worker;

static void *work(void *argument) {
  const Worker *w = argument;
  for (long step = 1; step <= w->client.iterations; ++step) {
    launch(&w->client, w->mix, w->other, w->value, w->addend);
    launch(&w->client, w->flip, w->value, w->other, w->addend);
    if (step % 50 == 0 || step == w->client.iterations)
      check(clFinish(w->client.queue));
  }
  return NULL;
}

int main(int argc, char **argv) {
  const int own_queues = chosen_form(argc, argv, (const char *[]){"one_queue", "own_queues", NULL});
  const Client client = start_client(
      argc, argv, MIX_KERNEL INTEGER_KERNEL("flip", "(a[i] ^ b[i]) + i"), 256, 256, 2000);
  Worker workers[thread_count];
  for (int t = 0; t < thread_count; ++t) {
    workers[t] = (Worker){.client = client,
                          .mix = make_kernel(&client, "mix_in"),
                          .flip = make_kernel(&client, "flip"),
                          .value = make_input(&client, t),
                          .other = make_array(&client),
                          .addend = make_input(&client, thread_count + t)};
    if (own_queues)
      workers[t].client.queue = make_queue(&client);
  }

  const double start = seconds_when_finished(&client);
  for (int t = 0; t < thread_count; ++t)
    if (pthread_create(&workers[t].thread, NULL, work, &workers[t]) != 0)
      check(CL_OUT_OF_HOST_MEMORY);
  for (int t = 0; t < thread_count; ++t)
    pthread_join(workers[t].thread, NULL);
  const double seconds = seconds_now() - start;

  for (int t = 1; t < thread_count; ++t)
    launch(&client, workers[0].mix, workers[0].value, workers[0].value, workers[t].value);
  report(&client, workers[0].value, seconds);
  return 0;
}
