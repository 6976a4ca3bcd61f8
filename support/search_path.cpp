#include "support/search_path.h"

#include <cstdlib>
#include <sstream>
#include <unistd.h>

namespace kweld {

std::vector<std::string> entries_of_variable(const char *name) {
  const char *value = std::getenv(name);
  std::istringstream stream(value ? value : "");
  std::vector<std::string> entries;
  for (std::string entry; std::getline(stream, entry, ':');)
    if (!entry.empty())
      entries.push_back(entry);
  return entries;
}

std::optional<std::string> find_executable(const std::string &name,
                                           const std::vector<std::string> &folders) {
  for (std::string path : folders)
    if (access(path.append("/").append(name).c_str(), X_OK) == 0)
      return path;
  return std::nullopt;
}

} // namespace kweld
