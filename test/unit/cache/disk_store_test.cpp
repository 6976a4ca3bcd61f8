#include "cache/disk_store.h"
#include "cache/ledger.h"
#include "test/unit/cache/helpers.h"

#include <filesystem>
#include <sys/resource.h>
#include <sys/stat.h>
#include <thread>

namespace kweld::cache {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t block = 4096;
constexpr std::uint64_t roomy = std::uint64_t{1} << 30;
constexpr uid_t nobody = 65534;

std::uint64_t bytes_under(const TempDir &dir) {
  std::uint64_t bytes = 0;
  for (const auto &file : fs::recursive_directory_iterator(dir.path()))
    bytes += file.is_regular_file() ? file.file_size() : 0;
  return bytes;
}

bool holds(DiskStore &store, const std::string &name) {
  return store.peek(digest_of(name)).value().has_value();
}

/// Whether a worker goes on compiling, with exactly one warning that names `cause`.
bool runs_with_one_warning(const Options &options, const std::string &cause) {
  Worker worker(options);
  for (const char *name : {"a", "b", "c"})
    if (worker.obtain(entry_named(name, 10000)) != Origin::made)
      return false;
  return worker.warnings.size() == 1 && worker.warnings[0].find(cause) != std::string::npos;
}

/// Writes entries that all workers share, and counts the reads that were not whole.
int write_and_read(const TempDir &dir, std::uint64_t bound, int worker, int rounds) {
  DiskStore store(dir.path(), bound);
  int faults = 0;
  for (int round = 0; round < rounds; ++round) {
    const char filler = static_cast<char>('a' + worker);
    (void)store.put(entry_named(std::to_string(round % 12), 30000 + filler, filler));
    const auto found = store.get(digest_of(std::to_string((round + worker) % 12)));
    if (found && *found) {
      const char first = (*found)->payload.front();
      faults += (*found)->payload != std::string(30000 + first, first);
    }
    faults += !found;
  }
  return std::min(faults, 100);
}

TEST_CASE("an entry outlives the store that wrote it, in a folder made for it") {
  const TempDir dir;
  const Entry entry = entry_named("a");
  CHECK(Worker({dir / "not/there/yet"}).obtain(entry) == Origin::made);
  Worker second({dir / "not/there/yet"});
  CHECK(second.obtain(entry) == Origin::disk);
  CHECK(second.obtain(entry_named("b")) == Origin::made);
  CHECK(second.warnings.empty());
}

TEST_CASE("the store is private to its user, whatever the umask") {
  const TempDir dir;
  const mode_t previous = umask(0);
  CHECK(DiskStore(dir / "cache", roomy).put(entry_named("a")));
  umask(previous);
  for (const auto &file : fs::recursive_directory_iterator(dir.path()))
    CHECK((file.status().permissions() & ~fs::perms::owner_all) == fs::perms::none);
}

TEST_CASE("the least recently used entries are evicted") {
  const TempDir dir;
  DiskStore store(dir.path(), 3 * block);
  for (const char *name : {"a", "b", "c"})
    REQUIRE(store.put(entry_named(name)));
  REQUIRE(store.get(digest_of("a")).value());
  REQUIRE(store.put(entry_named("d")));
  CHECK(holds(store, "a"));
  CHECK_FALSE(holds(store, "b"));
  CHECK(holds(store, "c"));
  CHECK(holds(store, "d"));
}

TEST_CASE("endless distinct entries stay within the bound", "[C10]") {
  const TempDir dir;
  DiskStore store(dir.path(), 50 * block);
  for (int i = 0; i < 400; ++i) {
    if (i % 97 == 96)
      test::write_text(dir / "entries-1/ledger", i % 2 ? "" : std::string(16, '\0'));
    REQUIRE(store.put(entry_named(std::to_string(i), 3500)));
    if (i % 7 == 0)
      REQUIRE(bytes_under(dir) <= 50 * block);
  }
  CHECK(store.list().value().size() >= 45);
}

TEST_CASE("a lowered bound holds from the next write") {
  const TempDir dir;
  for (int i = 0; i < 20; ++i)
    REQUIRE(DiskStore(dir.path(), roomy).put(entry_named(std::to_string(i))));
  DiskStore store(dir.path(), 4 * block);
  REQUIRE(store.put(entry_named("new")));
  CHECK(store.list().value().size() == 4);
}

TEST_CASE("an entry larger than the bound is refused, and evicts nothing") {
  const TempDir dir;
  DiskStore store(dir.path(), 2 * block);
  REQUIRE(store.put(entry_named("small")));
  CHECK_THAT(store.put(entry_named("large", 3 * block)).error().message,
             ContainsSubstring("limit"));
  CHECK(holds(store, "small"));
}

TEST_CASE("sixteen processes, half of them killed as they write, see only whole entries", "[C7]") {
  const TempDir dir;
  const std::uint64_t bound = 80 * block;
  std::vector<Child> survivors;
  survivors.reserve(8);
  for (int worker = 0; worker < 8; ++worker)
    survivors.emplace_back([&] { return write_and_read(dir, bound, worker, 60); });
  for (int wave = 0; wave < 10; ++wave) {
    std::vector<Child> victims;
    victims.reserve(8);
    for (int worker = 8; worker < 16; ++worker)
      victims.emplace_back([&] { return write_and_read(dir, bound, worker, 1 << 30); });
    std::this_thread::sleep_for(std::chrono::milliseconds(20 + wave));
  }
  for (Child &survivor : survivors)
    CHECK(survivor.wait() == 0);

  DiskStore store(dir.path(), bound);
  const auto items = store.list().value();
  CHECK(items.size() >= 8);
  for (const DiskStore::Item &item : items)
    CHECK(store.peek(item.key));
  CHECK(bytes_under(dir) <= bound);
  CHECK(store.put(entry_named("after")));
}

TEST_CASE("what a killed writer left is never read, and does not last", "[C7]") {
  const TempDir dir;
  DiskStore store(dir.path(), roomy);
  REQUIRE(store.put(entry_named("a")));
  test::write_text(dir / "entries-1/incoming", seal(entry_named("b")).substr(0, 90));
  CHECK_FALSE(holds(store, "b"));
  CHECK(store.put(entry_named("c")));
  CHECK_FALSE(fs::exists(dir / "entries-1/incoming"));
}

TEST_CASE("a rename that fails leaves nothing behind", "[C7]") {
  const TempDir dir;
  DiskStore store(dir.path(), roomy);
  const Entry entry = entry_named("a", 10000);
  fs::create_directories(store.path_of(entry.key));
  CHECK_THAT(store.put(entry).error().message, ContainsSubstring("cannot replace"));
  CHECK(bytes_under(dir) < 100);
  CHECK(store.list().value().empty());
}

TEST_CASE("a writer that never lets go holds up no reader", "[C7]") {
  const TempDir dir;
  DiskStore store(dir.path(), roomy);
  REQUIRE(store.put(entry_named("a")));
  const Result<Ledger> stuck = Ledger::lock(dir / "entries-1");
  CHECK(holds(store, "a"));
  CHECK_THAT(store.put(entry_named("b")).error().message, ContainsSubstring("locked"));
}

TEST_CASE("a truncated, damaged or foreign entry is detected and rebuilt", "[C8]") {
  const TempDir dir;
  const Entry entry = entry_named("a");
  REQUIRE(Worker({dir.path()}).obtain(entry) == Origin::made);
  const std::string path = DiskStore(dir.path(), roomy).path_of(entry.key);
  std::string bytes = test::read_text(path);

  SECTION("empty") { bytes.clear(); }
  SECTION("truncated") { bytes.pop_back(); }
  SECTION("one bit flipped") { bytes[bytes.size() / 2] ^= 1; }
  SECTION("not ours") { bytes = std::string(500, 'z'); }
  SECTION("made for another key") { bytes = seal(entry_named("b", 100, 'y')); }
  SECTION("writable by others") { chmod(path.c_str(), 0666); }
  SECTION("owned by another user") {
    if (chown(path.c_str(), nobody, nobody) != 0)
      SKIP("only root can give a file away");
  }
  test::write_text(path, bytes);

  Worker worker({dir.path()});
  CHECK(worker.obtain(entry) == Origin::made);
  CHECK(worker.obtain(entry) == Origin::disk);
  REQUIRE(worker.warnings.size() == 1);
  CHECK_THAT(worker.warnings[0], ContainsSubstring(path));
}

TEST_CASE("a folder that cannot be made costs one warning", "[C9]") {
  const TempDir dir;
  test::write_text(dir / "file", "");
  CHECK(runs_with_one_warning({dir / "file/cache"}, "Not a directory"));
}

TEST_CASE("a disk that takes no more costs one warning", "[C9]") {
  const TempDir dir;
  CHECK(Child([&] {
          const rlimit limit{block, block};
          setrlimit(RLIMIT_FSIZE, &limit);
          return runs_with_one_warning({dir.path()}, "too large");
        }).wait() == 1);
  CHECK(bytes_under(dir) < 100);
}

TEST_CASE("a read-only folder still gives hits, and costs one warning", "[C9]") {
  const TempDir dir;
  chmod(dir.path().c_str(), 0777);
  const std::string ledger = dir / "entries-1/ledger";
  CHECK(Child([&] {
          // Root may write anywhere.
          if (geteuid() == 0 && seteuid(nobody) != 0)
            return false;
          const Entry warm = entry_named("warm");
          return Worker({dir.path()}).obtain(warm) == Origin::made &&
                 chmod(ledger.c_str(), 0400) == 0 &&
                 runs_with_one_warning({dir.path()}, "Permission denied") &&
                 Worker({dir.path()}).obtain(warm) == Origin::disk;
        }).wait() == 1);
}

TEST_CASE("a bound of zero keeps nothing, silently") {
  const TempDir dir;
  Worker worker({dir.path(), 0});
  CHECK(worker.obtain(entry_named("a")) == Origin::made);
  CHECK(worker.warnings.empty());
  CHECK(fs::is_empty(dir.path()));
}

} // namespace
} // namespace kweld::cache
