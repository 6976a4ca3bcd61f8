#pragma once

#include "tools/kweld/command.h"

namespace kweld::cli {

// Each is defined in NAME_command.cpp, and called from main().
void add_bench_command(Command &root);
void add_cache_command(Command &root);
void add_completion_command(Command &root);
void add_config_command(Command &root);
void add_demo_command(Command &root);
void add_devices_command(Command &root);
void add_doctor_command(Command &root);
void add_explain_command(Command &root);
void add_fuse_command(Command &root);
void add_manual_command(Command &root);
void add_replay_command(Command &root);
void add_run_command(Command &root);
void add_tune_command(Command &root);

} // namespace kweld::cli
