#include "tools/kweld/commands.h"

int main(int argc, char **argv) {
  using namespace kweld::cli;
  Command root("kweld", "Fuses sequences of OpenCL and SYCL kernels just in time.", KWELD_VERSION);
  add_run_command(root);
  add_explain_command(root);
  add_cache_command(root);
  add_config_command(root);
  add_replay_command(root);
  add_bench_command(root);
  add_demo_command(root);
  add_devices_command(root);
  add_tune_command(root);
  add_doctor_command(root);
  add_fuse_command(root);
  add_completion_command(root);
  add_manual_command(root);
  return root.run(argc, argv);
}
