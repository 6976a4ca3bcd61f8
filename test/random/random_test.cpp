#include "passes/rules.h"
#include "test/random/choices.h"
#include "test/random/generate/generate.h"
#include "test/random/reducer.h"
#include "test/support/support.h"

#include <catch2/catch_test_macros.hpp>

#include <filesystem>

namespace kweld::test {
namespace {

using passes::Rule;
using Words = std::vector<std::string>;

const Words as_gpu{"--shape", "gpu", "--low-thresholds"};
const Words as_cpu{"--shape", "cpu", "--low-thresholds"};
const Words simulations{"--simulations", "--sequences", "2"};
const Words through_opencl_c{"KWELD_TARGET=opencl_c"};

Words operator+(Words first, const Words &more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

Words without(Rule rule) { return {"--without", std::to_string(static_cast<int>(rule))}; }

Words on_oclgrind() {
  static const TempDir vendors;
  if (!std::filesystem::exists(KWELD_OCLGRIND))
    SKIP("Oclgrind is not installed");
  write_text(vendors / "oclgrind.icd", KWELD_OCLGRIND "\n");
  return {"OCL_ICD_VENDORS=" + vendors.path(), "KWELD_DEVICE=opencl"};
}

struct Summary : Finished {
  int operator[](const std::string &name) const {
    const std::size_t at = ("\n" + out).find("\n" + name + ": ");
    REQUIRE(at != std::string::npos);
    return std::stoi(out.substr(at + name.size() + 2));
  }
};

Summary sequences(const Words &arguments, const Words &variables = {}) {
  return {run(Words{"random_sequences"} + arguments, variables)};
}

/// The count of those that fused is the host's. The indented figures are kweld's own statistics.
void check_campaign(const Words &options, int first_seed, int loops, const Words &variables = {}) {
  const Summary result =
      sequences(options + Words{std::to_string(first_seed), std::to_string(loops), "2"}, variables);
  INFO("from seed " << first_seed << '\n' << result.out << result.err);
  CHECK(result.status == 0);
  CHECK(result["sequences"] == loops * static_cast<int>(sequences_per_loop));
  CHECK(2 * result["fused"] >= result["sequences"]);
  CHECK(result["  fused_launches"] >= result["fused"]);
  CHECK(result["  kernels_submitted"] - result["  kernels_launched"] >= result["fused"]);
  CHECK(result["  buffers_internalized"] > 0);
}

/// Nearly every simulation becomes one launch, tiled or not.
void check_simulations(const Words &options, int first_seed, int loops,
                       const Words &variables = {}) {
  const Summary result = sequences(
      simulations + options + Words{std::to_string(first_seed), std::to_string(loops), "2"},
      variables);
  INFO("from seed " << first_seed << '\n' << result.out << result.err);
  CHECK(result.status == 0);
  CHECK(result["sequences"] == 2 * loops);
  CHECK(2 * result["fused into one launch"] > result["sequences"]);
}

/// The seed only saves time: it is where the search found a fault when it was last run.
struct Witness {
  Rule rule;
  int first_seed;
};

const Witness witnesses[] = {
    {Rule::read_after_write, 6}, {Rule::write_after_read, 12}, {Rule::write_after_write, 20},
    {Rule::access_size, 81},     {Rule::barrier, 43},          {Rule::own_range, 1},
    {Rule::guards, 3},           {Rule::launch_order, 4},      {Rule::live_stores, 0},
    {Rule::stable_inputs, 23},
};

void check_is_missed(const Witness &witness, const Words &options, const Words &variables) {
  const Summary search =
      sequences(options + without(witness.rule) +
                    Words{"--until-fault", std::to_string(witness.first_seed), "1000", "1", "300"},
                variables);
  INFO("rule " << static_cast<int>(witness.rule) << '\n' << search.out << search.err);
  CHECK(search.status == 1);
  CHECK(search["different"] + search["reported"] > 0);
}

void check_each_rule_is_missed(const Words &variables) {
  for (const Witness &witness : witnesses)
    check_is_missed(witness, {}, variables);
}

} // namespace

TEST_CASE("generated sequences give the same bits fused as unfused", "[sequences]") {
  check_campaign({}, 12, 8);
  check_campaign(as_gpu + Words{"--layer"}, 44, 8);
  check_campaign(as_cpu + Words{"--layer"}, 76, 8, through_opencl_c);
  check_campaign(as_gpu, 108, 8, through_opencl_c);
}

TEST_CASE("generated sequences notice each legality rule that is missing", "[rules]") {
  check_each_rule_is_missed({});
}

TEST_CASE("Oclgrind reports nothing in fused sequences", "[oclgrind]") {
  check_campaign(as_gpu, 6, 20, on_oclgrind());
  check_campaign(as_cpu + Words{"--layer"}, 38, 20, on_oclgrind());
  check_campaign(as_gpu + Words{"--layer", "--uninitialized"}, 70, 20, on_oclgrind());
  check_campaign(as_cpu + Words{"--uninitialized"}, 102, 20, on_oclgrind());
}

TEST_CASE("generated simulations give the same bits resident and tiled", "[sequences]") {
  check_simulations({"--shape", "cpu"}, 14, 4);
  check_simulations({"--layer"}, 31, 2, through_opencl_c);
}

TEST_CASE("Oclgrind reports nothing in resident and tiled kernels, unless a rule is missing",
          "[oclgrind]") {
  for (const char *shape : {"gpu", "cpu"}) {
    check_simulations({"--shape", shape}, 22, 4, on_oclgrind());
    for (const auto &[rule, first_seed] :
         {Witness{Rule::device_barrier, 2}, Witness{Rule::halo, 2}})
      check_is_missed({rule, first_seed}, simulations + Words{"--shape", shape}, on_oclgrind());
  }
}

TEST_CASE("plans take the shape and the thresholds that a test asks for", "[oclgrind]") {
  const TempDir folder;
  write_text(folder / "loop", R"(program
kernel void first(global uint *out, global const uint *table) {
  out[get_global_id(0)] += table[get_global_id(0) % 4];
}
kernel void second(global uint *out) { out[get_global_id(0)] *= 3; }
end
sequence iterations 1 barriers
  memory 1024 bits live buffer seed 1
  memory 16 bits live buffer seed 2
  command launch first program 0 dimensions 1 global 256 1 1 offset 0 0 0 local 0 0 0
    pointer 0 0 1024 pointer 1 0 16
  command launch second program 0 dimensions 1 global 256 1 1 offset 0 0 0 local 0 0 0
    pointer 0 0 1024
)");
  const auto fused_code = [&](const Words &options) {
    const TempDir dumps;
    const Words explain{"kweld", "explain", "--dump", dumps.path(), "--", "random_sequences"};
    const Words replay{"--layer", "replay", folder / "loop"};
    REQUIRE(run(explain + options + replay, on_oclgrind()).status == 0);
    std::string text;
    for (const auto &file : std::filesystem::directory_iterator(dumps.path()))
      if (file.path().string().ends_with(".after.ll"))
        text += read_text(file.path());
    return text;
  };
  const std::string for_gpu = fused_code(as_gpu);
  CHECK(for_gpu.find("; threads: chunks") == std::string::npos);
  CHECK(fused_code(as_cpu).find("; threads: chunks") != std::string::npos);
  // Only memories that exceed the cache are streamed.
  CHECK(for_gpu.find("kweld-streamed") != std::string::npos);
  CHECK(fused_code({"--shape", "gpu"}).find("kweld-streamed") == std::string::npos);
}

TEST_CASE("Oclgrind notices each legality rule that is missing", "[oclgrind]") {
  check_each_rule_is_missed(on_oclgrind());
}

TEST_CASE("a reduced loop is small, and replays with its fault", "[oclgrind]") {
  const Witness &witness = witnesses[0];
  const Words seed{std::to_string(witness.first_seed)};
  const Summary whole = sequences(Words{"print"} + seed, on_oclgrind());
  const Summary reduced = sequences(without(witness.rule) + Words{"reduce"} + seed, on_oclgrind());
  INFO(reduced.out << reduced.err);
  REQUIRE(reduced.status == 0);
  CHECK(3 * reduced.out.size() < whole.out.size());
  const Loop loop = parse_loop(reduced.out);
  REQUIRE(loop.sequences.size() == 1);
  CHECK(loop.sequences[0].commands.size() == 2);

  const TempDir folder;
  write_text(folder / "loop", reduced.out);
  const Words replay{"replay", folder / "loop"};
  CHECK(sequences(without(witness.rule) + replay, on_oclgrind()).status == 1);
  CHECK(sequences(replay, on_oclgrind()).status == 0);
}

TEST_CASE("a loop reads back from its text", "[generator]") {
  for (std::uint64_t seed = 0; seed < 400; seed += 7) {
    const std::string text = to_text(trimmed(generate_loop(seed, {})));
    CHECK(to_text(parse_loop(text)) == text);
  }
  CHECK_THROWS(parse_loop(""));
  CHECK_THROWS(parse_loop("sequence iterations many barriers\n"));
  CHECK_THROWS(
      parse_loop("sequence iterations 1 barriers\ncommand fill\npointer 0 0 4 value 00\n"));
}

TEST_CASE("the reducer keeps only what the fault needs", "[generator]") {
  const auto has_barrier = [](const Loop &loop) {
    return to_text(loop).find("barrier(") != std::string::npos;
  };
  std::uint64_t seed = 0;
  while (!has_barrier(trimmed(generate_loop(seed, {}))))
    ++seed;
  const Loop reduced = reduce(generate_loop(seed, {}), has_barrier);
  INFO(to_text(reduced));
  CHECK(has_barrier(reduced));
  REQUIRE(reduced.sequences.size() == 1);
  CHECK(reduced.sequences[0].commands.size() == 1);
  CHECK(reduced.sources.at(0).text().find("a0[") == std::string::npos);
}

TEST_CASE("a choice shows its first text until it is simplified", "[generator]") {
  const std::string marked = "f(" + choice(choice("a", {"1"}) + " + b", {choice("b", {"2"})}) + ")";
  CHECK(without_marks(marked) == "f(a + b)\n");
  REQUIRE(count_choices(marked) == 2);
  CHECK(without_marks(simplifications(marked, 1).at(0)) == "f(1 + b)\n");
  const std::string outer = simplifications(marked, 0).at(0);
  CHECK(without_marks(outer) == "f(b)\n");
  CHECK(without_marks(simplifications(outer, 0).at(0)) == "f(2)\n");
}

} // namespace kweld::test
