// Builds ITERATIONS programs that mention "include", and launches each once. No build should wait
// for kweld's compiler.
#include "timed.h"

int main(int argc, char **argv) {
  const Client client = start_client(argc, argv, MIX_KERNEL, 256, 256, 5);
  cl_mem value = make_input(&client, 1);

  const double start = seconds_when_finished(&client);
  for (long i = 0; i < client.iterations; ++i) {
    check(
        clReleaseProgram(run_new_program(client, "This notice is included in copies.", i, value)));
    check(clFinish(client.queue));
  }
  report(&client, value, seconds_now() - start);
  return 0;
}
