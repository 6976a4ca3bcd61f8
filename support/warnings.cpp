#include "support/warnings.h"

#include <cstdio>
#include <mutex>
#include <set>
#include <string>

namespace kweld {
namespace {

struct WarnedTopics {
  std::mutex mutex;
  std::set<std::size_t> hashes;
};

WarnedTopics &warned_topics() {
  static auto &topics = *new WarnedTopics;
  return topics;
}

/// Past this many, a program that makes new topics for ever gets no more warnings.
constexpr std::size_t max_warned_topics = 4096;

} // namespace

void warn(std::string_view message) {
  const std::string line = std::string("kweld: ").append(message) + "\n";
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void warn_once(std::string_view topic, std::string_view message) {
  WarnedTopics &topics = warned_topics();
  const std::lock_guard lock(topics.mutex);
  if (topics.hashes.size() < max_warned_topics &&
      topics.hashes.insert(std::hash<std::string_view>()(topic)).second)
    warn(message);
}

void forget_warnings() {
  WarnedTopics &topics = warned_topics();
  const std::lock_guard lock(topics.mutex);
  topics.hashes.clear();
}

} // namespace kweld
