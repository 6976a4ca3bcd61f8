#pragma once

#include "cache/tiered_store.h"
#include "test/support/support.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

namespace kweld::cache {

using Catch::Matchers::ContainsSubstring;
using test::TempDir;

inline Entry entry_named(const std::string &name, std::size_t size = 100, char filler = 'x') {
  return {digest_of(name), digest_of("a compiler"), "plan", name, std::string(size, filler)};
}

/// A forked process that exits with what `body` returns.
class Child {
public:
  template <class Body> explicit Child(const Body &body) : process_(fork()) {
    if (process_ == 0)
      _exit(body());
    REQUIRE(process_ > 0);
  }
  Child(Child &&other) noexcept : process_(std::exchange(other.process_, 0)) {}
  ~Child() { kill(); }

  /// The exit status, or -1 after a signal.
  int wait() {
    int status = 0;
    waitpid(std::exchange(process_, 0), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }
  void kill() {
    if (process_ > 0 && ::kill(process_, SIGKILL) == 0)
      wait();
  }

private:
  pid_t process_;
};

/// One user of the stores, with the warnings that it was given.
struct Worker {
  explicit Worker(const Options &options)
      : store(options, [this](const std::string &warning) { warnings.push_back(warning); }) {}

  /// Makes `entry` on a miss, after `work`. Fails unless it ends up with that entry's payload.
  Result<Origin> obtain(const Entry &entry, const std::function<void()> &work = [] {}) {
    std::string got;
    Result<Origin> origin = store.obtain(
        entry.key,
        [&](const std::string &payload) {
          got = payload;
          return true;
        },
        [&]() -> Result<Entry> {
          work();
          got = entry.payload;
          return entry;
        });
    if (origin && got != entry.payload)
      return fail(ErrorKind::damaged, "another payload was accepted");
    return origin;
  }

  std::vector<std::string> warnings;
  TieredStore store;
};

} // namespace kweld::cache
