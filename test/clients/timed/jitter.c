// Every step is the same 24 launches and a read, but the host pauses for 20 ms once in each, as on
// a busy machine: after a random launch, and after other ones in every run.
#include "timed.h"

#include <unistd.h>

enum { kernel_count = 24, room_for_one = 256 };

int main(int argc, char **argv) {
  char source[kernel_count * room_for_one] = "";
  for (int k = 0; k < kernel_count; ++k)
    snprintf(source + strlen(source), room_for_one, INTEGER_KERNEL("k%d", "a[i] * %d + b[i]"), k,
             2 * k + 3);
  const Client client = start_client(argc, argv, source, 4096, 4096, 40);
  cl_mem value = make_input(&client, 1);
  cl_mem addend = make_input(&client, 2);
  cl_kernel kernels[kernel_count];
  for (int k = 0; k < kernel_count; ++k) {
    char name[16];
    snprintf(name, sizeof(name), "k%d", k);
    kernels[k] = make_kernel(&client, name);
  }
  srand(getpid());

  const double start = seconds_when_finished(&client);
  for (long step = 0; step < client.iterations; ++step) {
    const int pause_after = rand() % kernel_count;
    for (int k = 0; k < kernel_count; ++k) {
      launch(&client, kernels[k], value, value, addend);
      if (k == pause_after)
        sleep_milliseconds(20);
    }
    read_one_word(&client, value);
  }
  report(&client, value, seconds_when_finished(&client) - start);
  return 0;
}
