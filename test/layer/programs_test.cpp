#include "test/layer/host.h"

#include <catch2/generators/catch_generators.hpp>

namespace kweld::test {
namespace {

constexpr const char *add_step = R"(
  kernel void step_up(global float *out, global const float *in, float k) {
    out[get_global_id(0)] = in[get_global_id(0)] + k * STEP;
  })";

/// Two fused launches of `step_up` add twice its step.
void check_step(Host &host, cl_program program, float step) {
  cl_kernel kernel = clCreateKernel(program, "step_up", nullptr);
  cl_mem values = host.input();
  const int before = host.launches();
  host.run(kernel, values, values, 1);
  host.run(kernel, values, values, 1);
  ok(clReleaseKernel(kernel));
  CHECK(host.read(values) == line(1, 2 * step));
  CHECK(host.launches() == before + 1);
}

std::string binary_file() { return std::getenv("LAYER_TEST_BINARY"); }

} // namespace

TEST_CASE("A program that is built again fuses with its new options") {
  Host host;
  cl_program program = host.build(add_step, "-DSTEP=1");
  check_step(host, program, 1);
  ok(clFinish(host.queue));
  ok(clBuildProgram(program, 0, nullptr, "-DSTEP=2", nullptr, nullptr));
  check_step(host, program, 2);
}

TEST_CASE("A function that only the driver can read stops no kernel that does not call it") {
  const TempDir folder;
  write_text(folder / "own.h", "float own(float x) { return _cl_fabs(x); }");
  Host host;
  const std::string source = std::string("#include <own.h>") + add_step;
  check_step(host, host.build(source, "-DSTEP=1 -I" + folder.path()), 1);
}

TEST_CASE("A build that the driver refuses leaves the program as it was") {
  Host host;
  cl_program program = host.build(add_step, "-DSTEP=1");
  host.kernel(program, "step_up");
  CHECK(clBuildProgram(program, 0, nullptr, "-DSTEP=2", nullptr, nullptr) == CL_INVALID_OPERATION);
  check_step(host, program, 1);
}

TEST_CASE("Included files count as they were when the program was built") {
  Host host;
  const TempDir folder;
  write_text(folder / "step.h", "#define STEP 3\n");
  cl_program program =
      host.build(std::string("#include \"step.h\"") + add_step, "-I" + folder.path());
  write_text(folder / "step.h", "#define STEP 4\n");
  check_step(host, program, 3);
}

TEST_CASE("Programs that are compiled and linked fuse") {
  Host host;
  cl_program header = host.from_source("float amount(void);\n#define STEP amount()\n");
  const char *header_name = "amount.h";
  const std::array parts{host.from_source(std::string("#include \"amount.h\"") + add_step),
                         host.from_source("float amount(void) { return AMOUNT; }")};
  ok(clCompileProgram(parts[0], 0, nullptr, "", 1, &header, &header_name, nullptr, nullptr));
  ok(clCompileProgram(parts[1], 0, nullptr, "-DAMOUNT=5", 0, nullptr, nullptr, nullptr, nullptr));
  check_step(host,
             host.own(clLinkProgram(host.context, 0, nullptr, "", parts.size(), parts.data(),
                                    nullptr, nullptr, nullptr)),
             5);
}

TEST_CASE("SPIR-V fuses with its specialization constants") {
  Host host;
  const TempDir folder;
  write_text(folder / "k.cl",
             std::string("int __attribute__((overloadable)) __spirv_SpecConstant(int, int);\n"
                         "#define STEP __spirv_SpecConstant(7, 1)") +
                 add_step);
  REQUIRE(run({"clang-19", "-target", "spir64", "-O2", "-c", "-emit-llvm", folder / "k.cl", "-o",
               folder / "k.bc"})
              .status == 0);
  REQUIRE(run({"llvm-spirv-19", "--spirv-max-version=1.2", folder / "k.bc"}).status == 0);
  const std::string words = read_text(folder / "k.spv");
  for (const cl_int step : {6, 8}) {
    cl_program program =
        host.own(clCreateProgramWithIL(host.context, words.data(), words.size(), nullptr));
    ok(clSetProgramSpecializationConstant(program, 7, sizeof(step), &step));
    ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    check_step(host, program, static_cast<float>(step));
  }
}

TEST_CASE("save a driver binary", "[.scenario]") {
  const Host host;
  std::size_t size = 0;
  ok(clGetProgramInfo(host.program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, nullptr));
  std::string binary(size, '\0');
  char *target = binary.data();
  ok(clGetProgramInfo(host.program, CL_PROGRAM_BINARIES, sizeof(target), &target, nullptr));
  write_text(binary_file(), binary);
  CHECK(size > 0);
}

TEST_CASE("load a driver binary", "[.scenario]") {
  Host host;
  const std::string binary = read_text(binary_file());
  const auto *start = reinterpret_cast<const unsigned char *>(binary.data());
  const std::size_t size = binary.size();
  cl_program program = host.own(
      clCreateProgramWithBinary(host.context, 1, &host.device, &size, &start, nullptr, nullptr));
  ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  host.add = host.kernel(program, "add");
  host.times = host.kernel(program, "times");
  cl_mem out = host.buffer();
  host.chain(out);
  CHECK(host.read(out) == line(2, 2));
}

TEST_CASE("A library's own binary fuses if an earlier run saw its source", "[L9]") {
  const TempDir folder;
  const std::string binary = "LAYER_TEST_BINARY=" + folder / "binary";
  const std::string cache = "LAYER_TEST_CACHE=" + folder / "cache";
  run_scenario("save a driver binary", {binary, cache});
  CHECK(run_scenario("load a driver binary", {binary, cache})["kernels_launched"] == 1);

  const Scenario unseen = run_scenario("load a driver binary", {binary});
  CHECK(unseen["kernels_launched"] == 2);
  CHECK(unseen["unknown_binary"] == 2);
  CHECK(unseen.err.find("Clear the library's own kernel cache") != std::string::npos);
}

TEST_CASE("build a new kernel in every iteration", "[.scenario]") {
  Host host;
  cl_mem values = host.input();
  for (int step = 1; step <= 6; ++step) {
    host.run(host.kernel(host.build(add_step, "-DSTEP=" + std::to_string(step)), "step_up"), values,
             values, 1);
    host.run(host.add, values, values, 1);
    host.run(host.times, values, values, 1);
    ok(clFinish(host.queue));
  }
  CHECK(host.read(values) == line(1, 21 + 6));
}

TEST_CASE("Kernels that are each launched once do not keep the rest of a loop from repeating") {
  const Scenario run = run_scenario("build a new kernel in every iteration");
  CHECK(run["memory_hits"] > 0);
}

TEST_CASE("take a macro from the driver's environment", "[.scenario]") {
  Host host;
  cl_mem values = host.input();
  cl_kernel step = host.kernel(
      host.build("#ifndef STEP\n#define STEP 1\n#endif\n" + std::string(add_step)), "step_up");
  host.run(step, values, values, 1);
  host.run(step, values, values, 1);
  CHECK(host.read(values) == line(1, 18));
}

TEST_CASE("Build options that only the driver sees keep programs from fusing") {
  const Scenario run = run_scenario("take a macro from the driver's environment",
                                    {"POCL_EXTRA_BUILD_FLAGS=-DSTEP=9"});
  CHECK(run["unreadable_program"] == 2);
  CHECK(run["kernels_launched"] == 2);
}

TEST_CASE("A setting excludes kernels by name") {
  const Scenario run = run_scenario("release a temporary", {"KWELD_EXCLUDE=ti*"});
  CHECK(run["excluded_kernel"] == 1);
  CHECK(run["kernels_launched"] == 2);
}

} // namespace kweld::test
