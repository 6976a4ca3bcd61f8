#include "test/ops/rig.h"

#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include <filesystem>

namespace kweld::test {

TEST_CASE("The new kinds of fusion reach an unmodified program", "[layer]") {
  const auto [kind, submitted, internalized] = GENERATE(table<std::string, int, int>(
      {{"inlining", 2, 1}, {"epilogue", 3, 1}, {"horizontal", 12, 0}}));
  CAPTURE(kind);
  const TempDir folder;
  const Finished program = run(
      {"kweld", "run", "--stats", folder / "stats", "--", "python3",
       source_dir() + "/test/ops/fusion_kinds.py", kind},
      {"KWELD_STRICT=1", "KWELD_COMPILE=blocking", "KWELD_HOLD_MS=60000", "PYOPENCL_NO_CACHE=1"});
  INFO(program.err);
  REQUIRE(program.status == 0);
  const auto counts = nlohmann::json::parse(read_text(folder / "stats"));
  CHECK(counts["kernels_submitted"] == submitted);
  CHECK(counts["kernels_launched"] == 1);
  CHECK(counts["buffers_internalized"] == internalized);
}

TEST_CASE("kweld tune stores the winner, and later processes read it", "[tune]") {
  using Catch::Matchers::ContainsSubstring;
  const TempDir folder;
  const auto kweld = [&](std::vector<std::string> words) {
    words.insert(words.begin(), "kweld");
    Finished finished = run(words, {"KWELD_CACHE_DIR=" + folder.path()});
    INFO(finished.err);
    REQUIRE(finished.status == 0);
    return finished;
  };
  kweld({"tune", "--quick", "--only", "norm", "--dry-run"});
  CHECK_FALSE(std::filesystem::exists(folder / "schedules"));

  const Finished tuned = kweld({"tune", "--quick", "--only", "norm", "--json"});
  CHECK_THAT(tuned.err, ContainsSubstring("####]"));
  const std::string winner = nlohmann::json::parse(tuned.out)["tables"][0]["rows"][0]["winner"];
  const std::string path = std::filesystem::directory_iterator(folder / "schedules")->path();
  CHECK_THAT(read_text(path), ContainsSubstring("\nnorm_threads " + winner + "\n"));

  write_text(path, "kweld-schedule 1\nmap_threads 32\n");
  CHECK_THAT(kweld({"devices", "--json"}).out, ContainsSubstring("\"fused_group_size\": 32"));
  write_text(path, "kweld-schedule 1\nmap_threads 33\n");
  CHECK_THAT(kweld({"devices", "--json"}).err, ContainsSubstring("must be a power of two"));
}

} // namespace kweld::test
