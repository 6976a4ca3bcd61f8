#include "cache/disk_store.h"
#include "test/support/valkey.h"
#include "test/unit/cache/helpers.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <future>

namespace kweld::cache {
namespace {

/// One run of worker.cpp, with a real compiler and driver.
struct Process {
  Process(const std::string &cache, std::vector<std::string> variables = {}) {
    const TempDir dir;
    variables.insert(variables.end(), {"KWELD_STRICT=1", "KWELD_CACHE_DIR=" + cache,
                                       "KWELD_STATS=" + dir / "stats"});
    finished = test::run({"cache_worker"}, variables);
    if (finished.status != 0)
      throw std::runtime_error("the worker failed: " + finished.err);
    stats = nlohmann::json::parse(test::read_text(dir / "stats"));
    if (count("kernels_launched") != 1)
      throw std::runtime_error("the worker did not fuse: " + stats.dump());
  }

  int count(const char *name) const { return stats.at(name); }
  auto warnings() const { return std::ranges::count(finished.err, '\n'); }

  test::Finished finished;
  nlohmann::json stats;
};

void check_wholly_warm(const Process &process) {
  CHECK(process.count("compilations") == 0);
  CHECK(process.count("disk_hits") == 1);
  CHECK(process.count("driver_builds") == 0);
  CHECK(process.finished.out.empty());
  CHECK(process.finished.err.empty());
}

TEST_CASE("a second process compiles nothing, starts no compiler and skips the driver's build") {
  const TempDir dir;
  const Process first(dir / "cache");
  CHECK(first.count("compilations") == 1);
  CHECK(first.count("driver_builds") == 1);
  CHECK(first.finished.out == "compiler ");
  check_wholly_warm(Process(dir / "cache"));

  INFO("and so does one whose cache was imported, beside an empty cache of the driver's");
  test::run({"kweld", "cache", "export", dir / "warm"}, {"KWELD_CACHE_DIR=" + dir / "cache"});
  test::run({"kweld", "cache", "import", dir / "warm"}, {"KWELD_CACHE_DIR=" + dir / "image"});
  check_wholly_warm(Process(dir / "image", {"POCL_CACHE_DIR=" + dir / "driver"}));
}

TEST_CASE("a program whose every entry is damaged still fuses, and rewrites them", "[C8]") {
  const TempDir dir;
  const Process first(dir.path());
  const DiskStore store(dir.path(), 1);
  const auto items = store.list().value();
  REQUIRE(items.size() >= 3);
  for (const DiskStore::Item &item : items)
    std::filesystem::resize_file(store.path_of(item.key), 120);

  const Process second(dir.path());
  CHECK(second.count("compilations") == 1);
  CHECK(second.warnings() == 1);
  check_wholly_warm(Process(dir.path()));
}

TEST_CASE("a program fuses with one warning when a store is out of reach", "[C9]") {
  const TempDir dir;
  test::write_text(dir / "file", "");
  CHECK(Process(dir / "file/cache").warnings() == 1);

  const test::ValkeyServer server;
  server.freeze();
  const Process process(dir / "cache",
                        {"KWELD_CACHE_URL=" + server.url(":hunter2@"), "KWELD_CACHE_TIMEOUT=50"});
  CHECK(process.warnings() == 1);
  CHECK_THAT(process.finished.err, ContainsSubstring("in time") && !ContainsSubstring("hunter2"));
}

TEST_CASE("without its module, the shared store says what is missing", "[C9]") {
  const TempDir dir;
  const test::ValkeyServer server;
  std::filesystem::create_directory(dir / "bin");
  std::filesystem::copy_file(test::build_dir() + "/bin/kweld", dir / "bin/kweld");
  const test::Finished stats = test::run(
      {dir / "bin/kweld", "cache", "stats"},
      {"KWELD_CACHE_URL=" + server.url(), "LD_LIBRARY_PATH=" + test::build_dir() + "/lib"});
  CHECK_THAT(stats.out, ContainsSubstring("libkweld-valkey.so is not installed"));
}

TEST_CASE("a library that was loaded by a relative path finds its module from another folder") {
  const TempDir dir;
  const test::ValkeyServer server;
  const std::string library = std::filesystem::relative(test::build_dir() + "/lib/libkweld.so");
  const Process process(dir / "cache",
                        {"KWELD_CACHE_URL=" + server.url(), "LD_PRELOAD=./" + library});
  CHECK_THAT(process.finished.out, ContainsSubstring("hiredis"));
}

TEST_CASE("programs with empty disks that share a server compile once between them") {
  const TempDir dir;
  const test::ValkeyServer server;
  std::vector<std::future<Process>> fleet(6);
  for (std::size_t i = 0; i < fleet.size(); ++i)
    fleet[i] = std::async(std::launch::async, [&, i] {
      return Process(
          dir / std::to_string(i),
          {"KWELD_CACHE_URL=" + server.url(), "KWELD_CACHE_SECRET=s", "KWELD_CACHE_TIMEOUT=20000"});
    });
  int compilations = 0;
  int shared_hits = 0;
  for (auto &worker : fleet) {
    const Process process = worker.get();
    compilations += process.count("compilations");
    shared_hits += process.count("shared_hits");
    CHECK_THAT(process.finished.out, ContainsSubstring("hiredis"));
  }
  CHECK(compilations == 1);
  CHECK(shared_hits == 5);
}

} // namespace
} // namespace kweld::cache
