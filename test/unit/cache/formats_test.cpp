#include "cache/archive.h"
#include "cache/disk_store.h"
#include "cache/server_address.h"
#include "test/support/mutated.h"
#include "test/unit/cache/helpers.h"

#include <filesystem>
#include <random>
#include <sstream>

namespace kweld::cache {
namespace {

/// Samples were written by earlier releases. They are never changed, only added to.
std::string sample(const std::string &name) {
  return test::read_text(test::source_dir() + "/test/unit/cache/samples/" + name);
}

Result<std::vector<Entry>> entries_in(const std::string &archive) {
  std::istringstream in(archive);
  std::vector<Entry> entries;
  KWELD_TRY(read_archive(in, [&](const Entry &entry) {
    entries.push_back(entry);
    return Result<>();
  }));
  return entries;
}

std::string with_checksum(const std::string &body) {
  return body + std::string(digest_of(body).view());
}

std::string body_of(const std::string &sealed) {
  return sealed.substr(0, sealed.size() - sizeof(Digest));
}

TEST_CASE("a folder that an earlier release filled still gives hits") {
  const TempDir dir;
  const Entry first = entry_named("first", 5);
  const std::string shard = dir / "entries-1/" + first.key.hex().substr(0, 2);
  const std::string path = shard + "/" + first.key.hex() + ".entry";
  std::filesystem::create_directories(shard);
  test::write_text(path, sample("entry-1"));
  std::filesystem::permissions(path, std::filesystem::perms::owner_read);
  CHECK(DiskStore(dir.path(), 1).get(first.key).value() == first);
}

TEST_CASE("an export from an earlier release still opens") {
  CHECK(entries_in(sample("export-1")).value() ==
        std::vector{entry_named("first", 5), entry_named("second", 0)});
}

TEST_CASE("a later release's formats are named as such") {
  std::string entry = body_of(sample("entry-1"));
  std::string archive = sample("export-1");
  entry[8] = archive[8] = 2;
  CHECK_THAT(unseal(with_checksum(entry)).error().message, ContainsSubstring("later release"));
  CHECK_THAT(entries_in(archive).error().message, ContainsSubstring("later release"));
}

TEST_CASE("every truncation of an export is refused") {
  const std::string archive = sample("export-1");
  for (std::size_t size = 0; size < archive.size(); ++size)
    REQUIRE_FALSE(entries_in(archive.substr(0, size)));
}

TEST_CASE("mutated entries and exports are refused", "[fuzz]") {
  std::mt19937 random(1);
  const std::string entry = sample("entry-1");
  const std::string archive = sample("export-1");
  for (int round = 0; round < 20000; ++round) {
    const std::string bad_entry = test::mutated(entry, random);
    REQUIRE(unseal(bad_entry).has_value() == (bad_entry == entry));
    const std::string bad_archive = test::mutated(archive, random);
    REQUIRE(entries_in(bad_archive).has_value() == (bad_archive == archive));
  }
}

TEST_CASE("behind a right checksum, an entry is refused or read exactly", "[fuzz]") {
  std::mt19937 random(2);
  const std::string body = body_of(sample("entry-1"));
  int read = 0;
  for (int round = 0; round < 20000; ++round) {
    const std::string bytes = with_checksum(test::mutated(body, random));
    if (const Result<Entry> entry = unseal(bytes)) {
      REQUIRE(seal(*entry) == bytes);
      ++read;
    }
  }
  CHECK(read > 1000);
  CHECK(read < 19000);
}

TEST_CASE("a mutated URL is refused, or prints as one for the same server", "[fuzz]") {
  std::mt19937 random(3);
  for (int round = 0; round < 20000; ++round) {
    const auto address =
        parse_server_address(test::mutated("rediss://me:p%40ss@[::1]:7000/3", random));
    if (!address)
      continue;
    const ServerAddress again = parse_server_address(address->printable()).value();
    REQUIRE((again.host == address->host && again.port == address->port && again.password.empty()));
  }
}

} // namespace
} // namespace kweld::cache
