#include "support/warnings.h"

#include <cstdio>
#include <mutex>
#include <set>
#include <string>

namespace kweld {

void warn(std::string_view message) {
  const std::string line = std::string("kweld: ").append(message) + "\n";
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void warn_once(std::string_view topic, std::string_view message) {
  // Past this many, a program that makes new topics for ever gets no more warnings.
  constexpr std::size_t max_topics = 4096;
  static auto &topics = *new std::set<std::size_t>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (topics.size() < max_topics && topics.insert(std::hash<std::string_view>()(topic)).second)
    warn(message);
}

} // namespace kweld
