#include "cache/disk_store.h"
#include "test/support/valkey.h"
#include "test/unit/cache/helpers.h"

#include <nlohmann/json.hpp>

#include <filesystem>

namespace kweld::cache {
namespace {

/// A cache folder with the named entries, and `kweld cache` pointed at it.
struct Folder {
  explicit Folder(const std::vector<std::string> &names = {}) {
    for (const std::string &name : names)
      REQUIRE(store.put(entry_named(name)));
  }

  test::Finished command(std::vector<std::string> words, const std::string &variable = "A=") const {
    words.insert(words.begin(), {"kweld", "cache"});
    return test::run(words, {"KWELD_CACHE_DIR=" + dir.path(), variable});
  }
  nlohmann::json json(std::vector<std::string> words, const std::string &variable = "A=") const {
    words.emplace_back("--json");
    return nlohmann::json::parse(command(words, variable).out);
  }

  TempDir dir;
  DiskStore store{dir.path(), 1 << 20};
};

TEST_CASE("cache stats counts entries and bytes, and creates nothing") {
  const nlohmann::json stats = Folder({"a", "b"}).json({"stats"}, "KWELD_CACHE_SIZE=2M");
  CHECK(stats["entries"] == 2);
  CHECK(stats["bytes"] == 8192);
  CHECK(stats["max_bytes"] == 2 << 20);
  CHECK(stats["shared"].is_null());

  const Folder empty;
  CHECK_THAT(empty.command({"stats"}).out, ContainsSubstring("entries  0"));
  CHECK(std::filesystem::is_empty(empty.dir.path()));
}

TEST_CASE("the cache's folder defaults to the XDG one") {
  const auto folder = [](const std::string &xdg) {
    const test::Finished stats =
        test::run({"kweld", "cache", "stats", "--json"},
                  {"KWELD_CACHE_DIR=", "HOME=/nonexistent/home", "XDG_CACHE_HOME=" + xdg});
    return nlohmann::json::parse(stats.out)["directory"];
  };
  CHECK(folder("/nonexistent/xdg") == "/nonexistent/xdg/kweld");
  CHECK(folder("") == "/nonexistent/home/.cache/kweld");
}

TEST_CASE("cache stats says whether the server answers, and no command shows a secret") {
  const test::ValkeyServer server({"--requirepass", "hunter2"});
  const test::ScopedEnv secret("KWELD_CACHE_SECRET", "hunter4");
  const test::ScopedEnv timeout("KWELD_CACHE_TIMEOUT", "20000");
  const std::string password = GENERATE("hunter2", "hunter3");
  const test::ScopedEnv url("KWELD_CACHE_URL", server.url(":" + password + "@"));
  CHECK(Folder().json({"stats"})["shared"]["reachable"] == (password == "hunter2"));

  for (const std::string command :
       {"cache stats", "cache stats --json", "config", "config --json"}) {
    const test::Finished shown = test::run({"sh", "-c", "kweld " + command});
    CHECK(shown.status == 0);
    CHECK_THAT(shown.out + shown.err, !ContainsSubstring("hunter"));
  }
}

TEST_CASE("cache list puts the latest first, keeps labels as text, and is not a use") {
  Folder folder({"a", "\x1b[2J\xff", "c"});
  REQUIRE(folder.store.get(digest_of("a")));
  const nlohmann::json listed = folder.json({"list"});
  CHECK(listed["entries"][0]["label"] == "a");
  CHECK(listed["entries"][0]["kind"] == "plan");
  CHECK(listed["entries"][1]["key"] == digest_of("c").hex());
  CHECK_THAT(folder.command({"list"}).out, ContainsSubstring("?[2J?"));
  CHECK(folder.json({"list"}) == listed);
}

TEST_CASE("cache verify names damaged entries, and deletes them only when asked") {
  const Folder folder({"a", "b"});
  CHECK(folder.command({"verify"}).status == 0);
  test::write_text(folder.store.path_of(digest_of("b")), "garbage");
  CHECK(folder.command({"verify"}).status == 1);
  CHECK(folder.json({"verify"})["damaged"][0]["key"] == digest_of("b").hex());
  CHECK(folder.command({"verify", "--repair"}).status == 0);
  CHECK(folder.json({"verify"}) == nlohmann::json::parse(R"({"entries": 1, "damaged": []})"));
}

TEST_CASE("cache clear deletes our entries and nothing else") {
  const Folder folder({"a", "b"});
  const std::string entry = folder.store.path_of(digest_of("a"));
  const std::vector<std::string> others{folder.dir / "notes.txt", folder.dir / "entries-1/x.entry",
                                        entry + ".bak"};
  for (const std::string &path : others)
    test::write_text(path, "mine");
  CHECK(folder.json({"clear"})["entries"] == 2);
  CHECK_FALSE(std::filesystem::exists(entry));
  for (const std::string &path : others)
    CHECK(test::read_text(path) == "mine");
}

TEST_CASE("an export warms another folder") {
  const TempDir work;
  const Folder source({"a", "b", "c"});
  test::write_text(source.store.path_of(digest_of("c")), "garbage");
  CHECK(source.json({"export", work / "warm"}) ==
        nlohmann::json::parse(R"({"entries": 2, "skipped": 1})"));

  Folder target({"own"});
  SECTION("whole") {
    CHECK(target.json({"import", work / "warm"})["entries"] == 2);
    CHECK(target.store.get(digest_of("b")).value() == entry_named("b"));
    CHECK(target.store.list().value().size() == 3);
  }
  SECTION("saying what did not fit") {
    CHECK(target.json({"import", work / "warm"}, "KWELD_CACHE_SIZE=4K")["evicted"] == 1);
  }
  SECTION("or not at all, if it is damaged") {
    const std::string whole = test::read_text(work / "warm");
    test::write_text(work / "warm", whole.substr(0, whole.size() - 20));
    const test::Finished refused = target.command({"import", work / "warm"});
    CHECK(refused.status == 1);
    CHECK_THAT(refused.err, ContainsSubstring("truncated"));
    CHECK(target.store.list().value().size() == 1);
  }
}

TEST_CASE("cache commands name what is wrong with their input") {
  const Folder folder({"a"});
  CHECK_THAT(folder.command({"import", folder.dir / "absent"}).err,
             ContainsSubstring("No such file"));
  CHECK_THAT(folder.command({"export", folder.dir.path()}).err, ContainsSubstring("regular file"));
  CHECK_THAT(folder.command({"stats"}, "KWELD_CACHE_SIZE=lots").err,
             ContainsSubstring("KWELD_CACHE_SIZE"));
  CHECK(folder.command({"export"}).status == 2);
  CHECK(folder.command({"clear", "--", "extra"}).status == 2);
  CHECK(folder.command({}).status == 2);
}

TEST_CASE("config shows values, and fails on a mistyped one") {
  const test::Finished good = test::run({"kweld", "config"}, {"KWELD_CACHE_SIZE=4G"});
  CHECK(good.status == 0);
  CHECK_THAT(good.out, ContainsSubstring(" 4G\n"));
  const test::Finished bad = test::run({"kweld", "config"}, {"KWELD_COMPILE=sometimes"});
  CHECK(bad.status == 1);
  CHECK_THAT(bad.err, ContainsSubstring("KWELD_COMPILE") && ContainsSubstring("background"));
}

TEST_CASE("the manual's page of settings is current") {
  INFO("run: kweld config --markdown > docs/settings.md");
  CHECK(test::run({"kweld", "config", "--markdown"}).out ==
        test::read_text(test::source_dir() + "/docs/settings.md"));
}

} // namespace
} // namespace kweld::cache
