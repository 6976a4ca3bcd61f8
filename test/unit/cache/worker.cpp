// A user's program: it fuses one sequence, checks the result, and prints what it has started and
// loaded.
#include <kweld/kweld.hpp>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sys/prctl.h>
#include <unistd.h>

namespace {

bool has_compiler_child() {
  for (const auto &process : std::filesystem::directory_iterator("/proc")) {
    std::string id, name, state;
    pid_t parent = 0;
    if (std::ifstream(process.path() / "stat") >> id >> name >> state >> parent &&
        name == "(kweld-jit)" && parent == getpid())
      return true;
  }
  return false;
}

bool has_loaded(const std::string &library) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);)
    if (line.find(library) != std::string::npos)
      return true;
  return false;
}

} // namespace

int main() {
  using namespace kweld;
  // The compiler detaches itself, and this makes it a child all the same.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // As a daemon does. Relative paths by which libraries were loaded now lead nowhere.
  std::filesystem::current_path("/");
  queue commands(property::queue::enable_fusion{});
  const program code = program::from_source(commands.get_device(), R"(
    kernel void start(global int *out) { out[get_global_id(0)] = 20; }
    kernel void finish(global int *out) { out[get_global_id(0)] += 22; })");
  buffer<int> out(range<1>(256));

  fusion_wrapper fusion(commands);
  fusion.start_fusion();
  for (const char *name : {"start", "finish"})
    commands.submit([&](handler &group) { group.parallel_for(256, code.get_kernel(name), out); });
  fusion.complete_fusion();

  const host_accessor result(out, read_only);
  std::cout << (has_compiler_child() ? "compiler " : "")
            << (has_loaded("hiredis") ? "hiredis " : "");
  return std::count(result.begin(), result.end(), 42) == 256 ? 0 : 1;
}
