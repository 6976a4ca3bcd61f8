#include "tools/kweld/bench/process_memory.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sys/prctl.h>
#include <unistd.h>

namespace kweld::bench {
namespace {

double status_field(const std::filesystem::path &process, std::string_view label) {
  std::ifstream status(process / "status");
  for (std::string line; std::getline(status, line);)
    if (line.starts_with(label))
      return std::stod(line.substr(label.size()));
  return 0;
}

} // namespace

double resident_memory(const std::vector<std::string> &except) {
  std::ifstream maps("/proc/self/smaps");
  double kibibytes = 0;
  bool counts = true;
  for (std::string line; std::getline(maps, line);) {
    const bool starts_mapping = line.find('-') < line.find(' ');
    if (starts_mapping)
      counts = std::ranges::none_of(except, [&](const std::string &name) {
        return std::filesystem::path(line).filename().string().starts_with(name);
      });
    else if (counts && line.starts_with("Rss:"))
      kibibytes += std::stod(line.substr(line.find(' ')));
  }
  return 1024 * kibibytes;
}

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

double peak_memory_of_children() {
  double kibibytes = 0;
  for (const auto &process : std::filesystem::directory_iterator("/proc"))
    if (status_field(process, "PPid:") == getpid())
      kibibytes = std::max(kibibytes, status_field(process, "VmHWM:"));
  return 1024 * kibibytes;
}

} // namespace kweld::bench
