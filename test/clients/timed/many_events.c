// Keeps the events of ITERATIONS launches, waits for all in one call, and asks each for its status.
#include "timed.h"

int main(int argc, char **argv) {
  const Client client = start_client(argc, argv, MIX_KERNEL, 256, 256, 50000);
  cl_kernel mix = make_kernel(&client, "mix_in");
  cl_mem value = make_input(&client, 1);
  cl_mem addend = make_input(&client, 2);
  cl_event *events = allocate(client.iterations, sizeof(cl_event));
  launch(&client, mix, value, value, addend);

  const double start = seconds_when_finished(&client);
  for (long i = 0; i < client.iterations; ++i)
    launch_with_event(&client, mix, value, value, addend, &events[i]);
  check(clWaitForEvents(client.iterations, events));
  for (long i = 0; i < client.iterations; ++i) {
    cl_int status = CL_QUEUED;
    check(clGetEventInfo(events[i], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status,
                         NULL));
    check(status);
    check(clReleaseEvent(events[i]));
  }
  report(&client, value, seconds_now() - start);
  free(events);
  return 0;
}
