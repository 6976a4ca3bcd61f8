// The engine, the compiler and the command line on top of this back end.
#include "runtime/compile/default_compiler.h"
#include "runtime/execute/build_program.h"
#include "runtime/execute/built_program.h"
#include "runtime/execute/queue.h"
#include "test/level_zero/harness.h"
#include "test/support/support.h"

#include <catch2/generators/catch_generators.hpp>

namespace kweld::test::level_zero {
namespace {

const std::string increment = "kernel void k(global int *data) { ++data[get_global_id(0)]; }";

Program source_program(const std::string &code) { return {{{.code = code}}}; }

/// The real compiler, until it is taken away.
class RemovableCompiler final : public Compiler {
public:
  std::shared_ptr<Compiler> real = default_compiler();
  bool removed = false;

  [[nodiscard]] Digest build_id() const override { return real->build_id(); }
  Result<Inspection> inspect(const Program &program, const Device &device) override {
    return removed ? absent() : real->inspect(program, device);
  }
  Result<DeviceCode> translate(const Program &program, const Device &device) override {
    return removed ? absent() : real->translate(program, device);
  }
  Result<Plan> fuse(const FusionJob &job) override { return removed ? absent() : real->fuse(job); }

private:
  static tl::unexpected<Error> absent() { return fail(ErrorKind::compiler_unavailable, "removed"); }
};

/// Records the program's kernel twice over `count` zeros, asks for fusion, and gives the result.
Ints run_twice(const Rig &rig, const std::shared_ptr<Engine> &engine, BuiltProgram &program,
               std::size_t count) {
  const auto queue = Queue::create(engine, rig.queue);
  const auto data = rig.upload(Ints(count));
  for (int i = 0; i < 2; ++i) {
    Launch launch{.kernel = must(program.kernel("k")),
                  .range = items(count),
                  .arguments = {{.kind = ArgumentKind::pointer, .memory = data}}};
    must(queue->record(launch));
  }
  must(queue->fuse());
  return rig.download(data);
}

} // namespace

TEST_CASE("OpenCL C is translated when it is built, so running unfused needs no compiler") {
  const Rig rig = rig_on(Model::offload);
  const auto compiler = std::make_shared<RemovableCompiler>();
  const auto engine = Engine::create(rig.context, {.compiler = compiler});
  const auto program = must(build_program(engine, source_program(increment)));
  compiler->removed = true;
  CHECK(run_twice(rig, engine, *program, 5) == Ints(5, 2));
  CHECK(driver().calls("zeCommandListAppendLaunchKernel") == 2);
}

TEST_CASE("A program's native binary is kept, so that the driver compiles it once") {
  const std::string code = "kernel void kept(global int *out) { *out = 1; }";
  const Program program = GENERATE(false, true) ? spirv_program(code) : source_program(code);
  for (const bool again : {false, true}) {
    const Rig rig = rig_on(Model::offload);
    driver().reset();
    must(must(build_program(Engine::create(rig.context), program))->module());
    CHECK(driver().records().spirv_builds == (again ? 0 : 1));
    CHECK(driver().records().native_loads == (again ? 1 : 0));
  }
}

TEST_CASE("A fused kernel of a prime size runs in whole groups within its own limit") {
  const auto [model, group] = GENERATE(table<Model, unsigned>(
      {{Model::copy_queue, 256}, {Model::integrated, 64}, {Model::minimal, 256}}));
  const Rig rig = rig_on(model);
  const auto engine = Engine::create(rig.context);
  CHECK(run_twice(rig, engine, *must(build_program(engine, source_program(increment))), 4099) ==
        Ints(4099, 2));
  CHECK(driver().calls("zeCommandListAppendLaunchKernel") == 1);
  CHECK(driver().records().last_launch.group_size.groupCountX == group);
}

TEST_CASE("A fused kernel that the driver fails to build or launch loses nothing") {
  const std::string function = GENERATE("zeKernelCreate", "zeCommandListAppendLaunchKernel");
  const Rig rig = rig_on(Model::offload);
  const auto engine = Engine::create(rig.context);
  const auto program = must(build_program(engine, source_program(increment)));
  driver().fail(function, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  CHECK(run_twice(rig, engine, *program, 64) == Ints(64, 2));
  CHECK(driver().calls("zeCommandListAppendLaunchKernel") ==
        (function == "zeKernelCreate" ? 2 : 3));
}

TEST_CASE("kweld devices lists Level Zero devices, or says why there is none") {
  auto variables = test_driver_variables();
  const Finished listed = run({"kweld", "devices"}, variables);
  INFO(listed.out << listed.err);
  CHECK(listed.status == 0);
  for (const char *text :
       {"level_zero:0  Test GPU, offload", "level_zero:3  Test GPU, minimal", "SPIR-V, up to 1.4"})
    CHECK(listed.out.find(text) != std::string::npos);

  const TempDir empty;
  variables.front() = "ZE_ENABLE_ALT_DRIVERS=" + empty / "no_driver.so";
  const Finished none = run({"kweld", "devices"}, variables);
  CHECK(none.status != 0);
  CHECK(none.out.find("level_zero  none: the Level Zero loader found no driver") !=
        std::string::npos);
}

TEST_CASE("The library starts without either back end's loader") {
  const Finished linked = run({"ldd", build_dir() + "/lib/libkweld.so"});
  REQUIRE(linked.out.find("libc.so") != std::string::npos);
  CHECK(linked.out.find("libOpenCL") == std::string::npos);
  CHECK(linked.out.find("libze_loader") == std::string::npos);
}

} // namespace kweld::test::level_zero
