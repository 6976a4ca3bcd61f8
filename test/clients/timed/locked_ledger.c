// Holds the lock of the cache in KWELD_CACHE_DIR, as a suspended writer would, and asks ITERATIONS
// programs for their binaries, as a library with a cache of its own does.
#include "timed.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

static int lock_ledger(const char *cache) {
  mkdir(cache, 0700);
  const int folder = open(cache, O_DIRECTORY | O_CLOEXEC);
  mkdirat(folder, "entries-1", 0700);
  return flock(openat(folder, "entries-1/ledger", O_RDWR | O_CREAT | O_CLOEXEC, 0600), LOCK_EX);
}

static void fetch_binary(cl_program program) {
  size_t size = 0;
  check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, NULL));
  unsigned char *binary = allocate(size, 1);
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binary), &binary, NULL));
  free(binary);
}

int main(int argc, char **argv) {
  const char *cache = getenv("KWELD_CACHE_DIR");
  if (!cache || lock_ledger(cache) != 0) {
    fputs("KWELD_CACHE_DIR must name a folder that can be written\n", stderr);
    return 2;
  }
  const Client client = start_client(argc, argv, MIX_KERNEL, 256, 256, 4);
  cl_mem value = make_input(&client, 1);

  const double start = seconds_when_finished(&client);
  for (long i = 0; i < client.iterations; ++i) {
    cl_program program = run_new_program(client, "", i, value);
    fetch_binary(program);
    check(clReleaseProgram(program));
  }
  report(&client, value, seconds_when_finished(&client) - start);
  return 0;
}
