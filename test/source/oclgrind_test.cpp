// Unmodified programs on Oclgrind, which takes only source, and reports races and stray accesses.
#include "test/support/support.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <nlohmann/json.hpp>

namespace kweld::test {

TEST_CASE("an unmodified program fuses on Oclgrind, which finds no fault in the fused kernels") {
  using Words = std::vector<std::string>;
  const Words program =
      GENERATE(Words{build_dir() + "/clients/plain/chain8", "512", "3"},
               Words{build_dir() + "/clients/libraries/pyopencl_adam", "512", "3"});
  const TempDir folder;
  const Words variables{"KWELD_STRICT=1", "OCLGRIND_DATA_RACES=1", "PYOPENCL_NO_CACHE=1",
                        "XDG_CACHE_HOME=" + folder.path()};
  Words command{"kweld", "run", "--stats", folder / "stats", "--"};
  command.insert(command.end(), program.begin(), program.end());
  const Finished fused = run(command, variables);
  const Finished plain = run(program, variables);

  INFO(program[0]);
  CHECK(fused.status == 0);
  CHECK(fused.err.empty());
  REQUIRE(plain.out.starts_with("checksum"));
  CHECK(fused.out.starts_with(plain.out.substr(0, plain.out.find('\n') + 1)));
  const auto stats = nlohmann::json::parse(read_text(folder / "stats"));
  CHECK(4 * stats["kernels_launched"].get<int>() < stats["kernels_submitted"].get<int>());
}

TEST_CASE("kweld doctor says which target serves Oclgrind, and that it has been run") {
  const Finished doctor = run({"kweld", "doctor"});
  INFO(doctor.out);
  CHECK(doctor.out.find("takes OpenCL C; that has been run on Oclgrind") != std::string::npos);
  CHECK(doctor.out.find("two kernels ran as one") != std::string::npos);
}

} // namespace kweld::test
