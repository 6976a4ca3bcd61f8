// The time that one launch of a steady loop costs the program's thread outside the driver: setting
// three arguments, enqueueing, and its share of a clFinish. It is that of the median round.
// The forms: a chain that fuses, the same with an event for each launch, and a stencil that cannot.
#include "stopwatch.h"
#include "timed.h"

static const char *const source =
    MIX_KERNEL INTEGER_KERNEL("rotate_in", "a[(i + 1) % get_global_size(0)] * 3 + b[i]");

enum { chain, events, stencil };
enum { launches_in_round = 64 };

int main(int argc, char **argv) {
  const int form = chosen_form(argc, argv, (const char *[]){"chain", "events", "stencil", NULL});
  install_stopwatch();
  const Client client = start_client(argc, argv, source, 1024, 1024, 1000);
  cl_kernel kernel = make_kernel(&client, form == stencil ? "rotate_in" : "mix_in");
  const cl_mem values[] = {make_input(&client, 1), make_input(&client, 2)};
  cl_mem addend = make_input(&client, 3);

  double *times = allocate(client.iterations, sizeof(double));
  for (long round = 0; round < client.iterations; ++round) {
    const double start = seconds_now() - seconds_in_driver();
    for (int i = 0; i < launches_in_round; ++i) {
      cl_event event = NULL;
      launch_with_event(&client, kernel, values[1 - i % 2], values[i % 2], addend,
                        form == events ? &event : NULL);
      if (event)
        check(clReleaseEvent(event));
    }
    const double end = seconds_when_finished(&client);
    times[round] = (end - seconds_in_driver() - start) / launches_in_round;
  }
  if (seconds_in_driver() == 0) {
    fputs("the OpenCL loader ignores layers, so the driver's time is unknown\n", stderr);
    return 1;
  }
  // Where the clock is slow to read, the correction for that can exceed a plain launch's time.
  const double seconds = median(times, client.iterations);
  report(&client, values[0], seconds > 1e-9 ? seconds : 1e-9);
  free(times);
  return 0;
}
