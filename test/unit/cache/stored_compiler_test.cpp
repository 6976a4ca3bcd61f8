#include "runtime/compile/stored_compiler.h"
#include "runtime/config/settings.h"
#include "runtime/config/stats.h"
#include "runtime/model/encoding.h"
#include "support/files.h"
#include "test/support/valkey.h"
#include "test/unit/cache/helpers.h"

#include <filesystem>

namespace kweld::cache {
namespace {

/// Counts what reaches the service. A program's code is the path of the one file that it includes.
struct CountingService final : Compiler {
  [[nodiscard]] Digest build_id() const override { return digest_of(build); }

  Result<Inspection> inspect(const Program &program, const Device &) override {
    ++calls;
    IncludedFile file{program.units[0].code};
    if (const Result<std::string> content = read_file(file.path))
      file.content = *content;
    return Inspection{.includes = {{file}}};
  }
  Result<DeviceCode> translate(const Program &program, const Device &device) override {
    ++calls;
    return DeviceCode{device.format, program.units[0].code};
  }
  Result<Plan> fuse(const FusionJob &job) override {
    ++calls;
    return unfused_plan(job.request.launches.size());
  }

  std::string build = "one";
  int calls = 0;
};

/// A folder, and compilers that meet it as new processes would.
struct Machine {
  StoredCompiler compiler() const {
    return {service,
            std::make_shared<TieredStore>(
                Options{dir.path(), 1 << 20, {.url = url, .timeout = std::chrono::seconds(20)}},
                [](const std::string &warning) { FAIL_CHECK(warning); })};
  }

  std::string url;
  TempDir dir;
  std::shared_ptr<CountingService> service = std::make_shared<CountingService>();
};

FusionJob job_of_two_launches() {
  return {.request = {.launches = {{.kernel = "add"}, {.kernel = "scale"}}}};
}

Program program_of(const std::string &code) { return {{{.code = code}}}; }

TEST_CASE("a plan is compiled once, and each hit is counted for its store") {
  const test::ValkeyServer server;
  const Machine first{server.url()};
  const Machine second{server.url()};
  const FusionJob job = job_of_two_launches();
  const Stats before = current_stats();

  REQUIRE(first.compiler().fuse(job));
  CHECK_FALSE(second.compiler().plan_on_disk(job.request, 0));
  CHECK(second.compiler().fuse(job).value().steps.size() == 2);
  CHECK(second.compiler().fuse(job).value().steps.size() == 2);
  CHECK(second.compiler().plan_on_disk(job.request, 0));

  const Stats counted = current_stats() - before;
  CHECK(counted.compilations == 1);
  CHECK(counted.shared_hits == 1);
  CHECK(counted.disk_hits == 1);
  CHECK(second.service->calls == 0);
}

TEST_CASE("another variant, compiler or device, or a wish for the IR, compiles again", "[C4]") {
  const Machine machine;
  FusionJob job = job_of_two_launches();
  REQUIRE(machine.compiler().fuse(job));
  SECTION("variant") { job.variant = 1; }
  SECTION("compiler") { job.request.compiler = digest_of("other"); }
  SECTION("device") { job.request.device = digest_of("other"); }
  SECTION("IR") { job.keep_ir = true; }
  REQUIRE(machine.compiler().fuse(job));
  CHECK(machine.service->calls == 2);
}

TEST_CASE("a stored plan that does not fit its request is compiled again", "[C8]") {
  const Machine machine;
  const FusionJob job = job_of_two_launches();
  const std::string payload = GENERATE(std::string("garbage"), encode(unfused_plan(3)));
  machine.compiler().store().save({.key = plan_key(job.request, 0), .payload = payload});
  CHECK_FALSE(machine.compiler().plan_on_disk(job.request, 0));
  CHECK(machine.compiler().fuse(job).value().steps.size() == 2);
  CHECK(machine.compiler().plan_on_disk(job.request, 0));
}

TEST_CASE("an inspection holds until an included file appears, changes or goes", "[C3]") {
  const Machine machine;
  const std::string header = machine.dir / "header.h";
  const auto included = [&] {
    return machine.compiler().inspect(program_of(header), {}).value().includes[0][0].content;
  };
  CHECK(included() == std::nullopt);
  CHECK(included() == std::nullopt);
  test::write_text(header, "1");
  CHECK(included() == "1");
  CHECK(included() == "1");
  CHECK(machine.service->calls == 2);
  test::write_text(header, "2");
  CHECK(included() == "2");
  std::filesystem::remove(header);
  CHECK(included() == std::nullopt);
}

TEST_CASE("translations and binaries serve only their own input, driver and compiler", "[C4]") {
  const Machine machine;
  Device device{.driver_version = "1", .format = CodeFormat::spirv};
  std::string text = "code";
  const auto code = [&] { return machine.compiler().translate(program_of(text), device).value(); };
  machine.compiler().save_binary(device, code(), "binary");
  CHECK(machine.compiler().load_binary(device, code()) == "binary");
  CHECK(machine.service->calls == 1);

  SECTION("input") { text = "other"; }
  SECTION("driver") { device.driver_version = "2"; }
  SECTION("compiler") { machine.service->build = "two"; }
  CHECK_FALSE(machine.compiler().load_binary(device, code()));
  CHECK(machine.service->calls == 2);
}

TEST_CASE("with caching off, no store is touched") {
  const Machine machine;
  {
    const test::ScopedEnv off("SYCL_ENABLE_FUSION_CACHING", "0");
    const test::ScopedEnv folder("KWELD_CACHE_DIR", machine.dir.path());
    reload_settings();
    const std::shared_ptr<StoredCompiler> compiler = make_stored_compiler(machine.service);
    CHECK(compiler->fuse(job_of_two_launches()));
    CHECK(compiler->fuse(job_of_two_launches()));
  }
  reload_settings();
  CHECK(machine.service->calls == 2);
  CHECK(std::filesystem::is_empty(machine.dir.path()));
}

} // namespace
} // namespace kweld::cache
