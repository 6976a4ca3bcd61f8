// Makes ITERATIONS queues, all alive at once, and runs two kernels and a wait on each, twice over.
#include "timed.h"

int main(int argc, char **argv) {
  const Client client = start_client(argc, argv, MIX_KERNEL, 256, 256, 5000);
  cl_kernel mix = make_kernel(&client, "mix_in");
  cl_mem value = make_input(&client, 1);
  cl_mem addend = make_input(&client, 2);
  Client *users = allocate(client.iterations, sizeof(Client));
  launch(&client, mix, value, value, addend);

  const double start = seconds_when_finished(&client);
  for (long i = 0; i < client.iterations; ++i) {
    users[i] = client;
    users[i].queue = make_queue(&client);
  }
  for (long i = 0; i < 2 * client.iterations; ++i) {
    const Client *user = &users[i % client.iterations];
    launch(user, mix, value, value, addend);
    launch(user, mix, value, value, addend);
    check(clFinish(user->queue));
  }
  for (long i = 0; i < client.iterations; ++i)
    check(clReleaseCommandQueue(users[i].queue));
  report(&client, value, seconds_now() - start);
  free(users);
  return 0;
}
