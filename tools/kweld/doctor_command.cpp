#include "cache/disk_store.h"
#include "cache/server.h"
#include "runtime/backends/devices.h"
#include "runtime/compile/compiler_process.h"
#include "runtime/compile/service_compiler.h"
#include "runtime/compile/stored_compiler.h"
#include "runtime/config/settings.h"
#include "support/files.h"
#include "tools/kweld/commands.h"
#include "tools/kweld/environment_check.h"
#include "tools/kweld/json.h"
#include "tools/kweld/known_drivers.h"
#include "tools/kweld/layered/layered_run.h"
#include "tools/kweld/layered/loader.h"

#include <kweld/kweld.hpp>

#include <algorithm>
#include <unistd.h>

namespace kweld::cli {
namespace {

constexpr const char *doctor_kernel = "kernel void next(global int *to, global const int *from) {"
                                      "  to[get_global_id(0)] = from[get_global_id(0)] + 1; }";

struct Finding {
  std::string check;
  /// "ok"; "warning", where kweld works but could do more; or "problem".
  std::string status;
  std::string detail;
  std::string fix;
};

class Doctor {
public:
  std::vector<Finding> examine() {
    std::vector<std::string> reported_below;
    settings_ = read_settings(reported_below);
    check_settings();
    const auto wanted = backend_of(settings_.device);
    const bool has_a_device = select_device("").has_value();
    for (const BackendDevices &offer : list_devices())
      check_backend(offer, !has_a_device || wanted == offer.backend);
    const auto chosen = default_device();
    if (chosen)
      pass("device", (*chosen)->description().name + " is the default");
    else if (wanted)
      note("device", "problem", chosen.error().message,
           "Install a driver, or set KWELD_DEVICE to a device that `kweld devices` lists.");
    check_disk_cache(cache_options(settings_));
    check_shared_cache(cache_options(settings_).shared);
    if (check_compiler() && chosen && (*chosen)->description().format != CodeFormat::none)
      check_fusion();
    return std::move(findings_);
  }

private:
  void pass(const char *check, std::string detail) { note(check, "ok", std::move(detail), ""); }
  void note(std::string check, const char *status, std::string detail, std::string fix) {
    findings_.push_back({std::move(check), status, std::move(detail), std::move(fix)});
  }

  void check_settings() {
    for (const std::string &mistake : mistyped_values())
      note("settings", "problem", mistake, "Correct the variable, or unset it.");
    for (const std::string &unknown : unknown_variables())
      note("settings", "warning", unknown, "`kweld config` lists the settings.");
    if (findings_.empty())
      pass("settings", "all are valid");
  }

  void check_backend(const BackendDevices &offer, bool is_needed) {
    const bool is_opencl = offer.backend == "opencl";
    if (!offer.devices) {
      note(offer.backend, is_needed ? "problem" : "warning", offer.devices.error().message,
           is_opencl ? "Install ocl-icd and your device's OpenCL driver, or PoCL for the CPU. "
                       "OCL_ICD_VENDORS, if set, must name a folder with the driver's .icd file."
                     : "Only Intel GPUs use it: install libze_loader and Intel's compute runtime, "
                       "and join the group that owns /dev/dri/renderD*.");
      return;
    }
    for (const auto &driver : *offer.devices) {
      const Device &device = driver->description();
      const std::string name = device.name + " (driver " + device.driver_version + ")";
      if (device.format == CodeFormat::none)
        note(offer.backend, "warning", name + " takes no code that kweld writes, so nothing fuses",
             "Install a release of the driver that has a compiler and 64-bit integers.");
      else
        note(offer.backend, "ok",
             name + " takes " + target_of(device) + "; " + experience_with(device), "");
    }
    if (is_opencl) {
      check_loader();
      check_layer();
      check_preparer();
    }
  }

  void check_layer() {
    const auto run = run_under_layer({own_prefix() / "bin" / "kweld", "devices"},
                                     {{"KWELD_DEVICE", "opencl"}}, {"/dev/null", "/dev/null"});
    if (!run)
      note("layer", "problem", run.error().message,
           own_prefix().native().find(':') != std::string::npos
               ? "Move kweld to a folder whose path has no colon."
               : "Install kweld whole: `kweld run` needs lib/ beside bin/, and ocl-icd 2.3 or "
                 "later.");
    else if (!run->ended.succeeded() || run->reports.empty())
      note("layer", "problem",
           "a program did not report through the layer (" + run->ended.in_words() + ")",
           "Install ocl-icd 2.3 or later, and see what `kweld run -- kweld devices` prints.");
    else
      pass("layer", "`kweld run` loads it into a program");
  }

  /// The one that other programs get: kweld's own search path may lead to another.
  void check_loader() {
    const auto choice = Scratch::create().and_then(
        [](const Scratch &scratch) { return choose_loader("/bin/sh", scratch); });
    if (!choice)
      note("loader", "problem", choice.error().message, "Install ocl-icd 2.3 or later.");
    else if (choice->theirs.empty())
      note("loader", "warning", "programs find no libOpenCL.so.1 unless they bring their own",
           "Install ocl-icd 2.3 or later.");
    else if (!choice->replacement.empty())
      note("loader", "warning",
           choice->theirs + " ignores layers, so `kweld run` gives programs " + choice->replacement,
           "Start programs with `kweld run`: OPENCL_LAYERS alone has no effect with that loader.");
    else
      pass("loader", choice->theirs + " takes layers");
  }

  /// Its greeting is enough: a job would wait its turn behind those of running programs.
  void check_preparer() {
    const std::string path = find_own_executable("kweld-prepare");
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    const auto greeted = CompilerProcess::start(path, 0).and_then(
        [&](const auto &process) { return process->send({}, deadline); });
    if (greeted)
      pass("preparer", path + " answers");
    else
      note("preparer", "problem", greeted.error().message,
           "Install kweld whole: without its own kweld-prepare, plans are built inside the "
           "program, or not at all. `ldd " +
               path + "` shows any library that it lacks.");
  }

  bool check_compiler() {
    const std::string path = settings_.jit.empty() ? find_compiler_executable() : settings_.jit;
    const Program program{{{Language::opencl_c, doctor_kernel}}};
    ServiceOptions options = service_options(settings_);
    options.capture_folder.clear();
    const auto answer = ServiceCompiler(options).inspect(program, {.format = CodeFormat::spirv});
    if (answer)
      pass("compiler", path + " answers");
    else
      note("compiler", "problem", answer.error().message,
           "Use the kweld-jit of this very build: unset KWELD_JIT, or install kweld whole. "
           "`ldd " +
               path + "` shows any library that it lacks.");
    return answer.has_value();
  }

  void check_fusion() try {
    kweld::queue commands{property::queue::enable_fusion{}};
    const auto next = program::from_source(commands.get_device(), doctor_kernel).get_kernel("next");
    const std::vector<int> sevens(64, 7);
    const range size{sevens.size()};
    const buffer first{sevens};
    const buffer<int> second{size};
    const buffer<int> third{size};
    fusion_wrapper fusion{commands};
    fusion.start_fusion();
    commands.parallel_for(size, next, second, first);
    commands.parallel_for(size, next, third, second);
    fusion.complete_fusion();
    if (third.get_host_access()[63] != 9)
      note("fusion", "problem", "two kernels gave a wrong result",
           "Do not use kweld with this driver, and report the output of `kweld devices`.");
    else if (get_statistics().kernels_launched != 1)
      note("fusion", "problem", "two simple kernels ran unfused",
           "Run this again with SYCL_RT_WARNING_LEVEL=1, which prints the reason.");
    else
      pass("fusion", "two kernels ran as one, with the right result");
  } catch (const exception &error) {
    note("fusion", "problem", error.what(),
         "Check that the driver works alone, or choose another device with KWELD_DEVICE.");
  }

  static Result<> try_writing_in(const std::string &folder) {
    if (folder.empty())
      return fail(ErrorKind::io, "there is no home folder to hold it");
    const std::string probe = folder + "/probe" + std::to_string(getpid());
    KWELD_TRY(make_private_directory(folder));
    KWELD_TRY(write_file_atomically(probe, "probe"));
    unlink(probe.c_str());
    return {};
  }

  void check_disk_cache(const cache::Options &options) {
    if (!settings_.fusion_caching || options.max_bytes == 0)
      return note("disk_cache", "warning", "it is off, so every run compiles again",
                  "Unset SYCL_ENABLE_FUSION_CACHING and KWELD_CACHE_SIZE.");
    const cache::DiskStore disk(options.directory, options.max_bytes);
    const auto items = try_writing_in(options.directory).and_then([&] { return disk.list(); });
    if (!items)
      return note("disk_cache", "problem", items.error().message,
                  "Set KWELD_CACHE_DIR to a folder of your own that nobody else can write to.");
    const auto damaged =
        std::ranges::count_if(*items, [&](const auto &item) { return !disk.peek(item.key); });
    const std::string summary = options.directory + " (entries: " + std::to_string(items->size());
    if (damaged != 0)
      note("disk_cache", "warning", summary + ", damaged: " + std::to_string(damaged) + ")",
           "Run `kweld cache verify --repair`.");
    else
      pass("disk_cache", summary + ")");
  }

  void check_shared_cache(const cache::SharedOptions &options) {
    if (options.url.empty())
      return pass("shared_cache", "none is set");
    const auto address = cache::parse_server_address(options.url);
    if (!address)
      return; // check_settings has reported it.
    if (const auto reply = cache::Server(*address, options).call({"GET", "kweld:1:"}); !reply)
      note("shared_cache", "problem", reply.error().message,
           "Start the server, or correct KWELD_CACHE_URL, KWELD_CACHE_CA_FILE or "
           "KWELD_CACHE_TIMEOUT.");
    else if (options.secret.empty())
      note("shared_cache", "warning",
           address->printable() + " answers, but whoever can write to it can run code here",
           "Give every worker the same KWELD_CACHE_SECRET.");
    else
      pass("shared_cache", address->printable() + " answers");
  }

  Settings settings_;
  std::vector<Finding> findings_;
};

int report_findings(const std::vector<Finding> &findings, bool as_json) {
  const bool healthy = std::ranges::count(findings, "problem", &Finding::status) == 0;
  Json checks = Json::array();
  for (const auto &[check, status, detail, fix] : findings) {
    checks.push_back({{"check", check},
                      {"status", status},
                      {"detail", detail},
                      {"fix", fix.empty() ? Json() : Json(fix)}});
    if (!as_json)
      std::printf("%-8s %-13s %s\n", status.c_str(), check.c_str(), detail.c_str());
    if (!as_json && !fix.empty())
      std::printf("%-22s %s\n", "", fix.c_str());
  }
  if (as_json)
    print_json({{"healthy", healthy}, {"checks", checks}});
  return healthy ? 0 : 1;
}

} // namespace

void add_doctor_command(Command &root) {
  Command &doctor = root.add("doctor",
                             "Check the drivers, the layer, the compiler and the caches, and say "
                             "how to fix each problem. The status is 1 if there is one.",
                             "kweld doctor");
  auto &as_json = doctor.values<bool>();
  doctor.option("--json", as_json, "Print one JSON object.").action([&as_json] {
    return report_findings(Doctor().examine(), as_json);
  });
}

} // namespace kweld::cli
