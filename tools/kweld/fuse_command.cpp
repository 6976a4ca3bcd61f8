#include "tools/kweld/commands.h"
#include "tools/kweld/fuse/job_file.h"
#include "tools/kweld/json.h"
#include "tools/kweld/output_file.h"

#include <filesystem>
#include <span>

namespace kweld::cli {
namespace {

struct FuseArguments {
  std::string job;
  std::string output;
  std::string device;
};

const std::string &buffer_named_by(const void *identity) {
  return static_cast<const JobBuffer *>(identity)->name;
}

Json json_of_argument(const kweld_argument &argument, const char *origin) {
  if (argument.kind == KWELD_ARGUMENT_IDENTITY)
    return {{"buffer", buffer_named_by(argument.data)}, {"origin", origin}};
  if (argument.kind == KWELD_ARGUMENT_LOCAL)
    return {{"local", argument.size}, {"origin", origin}};
  std::string digits;
  for (const auto byte : std::span(static_cast<const std::uint8_t *>(argument.data), argument.size))
    digits += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return {{"bytes", digits}, {"origin", origin}};
}

template <class T> Json json_array(const T *items, std::size_t count) {
  return std::vector<T>(items, items + count);
}

Json json_of_kernel(const kweld_step &step, const Json &file) {
  const bool has_local = step.local[0] != 0;
  Json kernel{
      {"file", file},
      {"format", std::array{"spirv", "opencl_c", "ptx"}.at(step.format)},
      {"entry", step.entry},
      {"build_options", step.build_options},
      {"worthwhile", step.is_worthwhile != 0},
      {"global", json_array(step.global, step.dimensions)},
      {"global_origins", json_array(step.global_origins, step.dimensions)},
      {"local", has_local ? json_array(step.local, step.dimensions) : Json()},
      {"local_origins", has_local ? json_array(step.local_origins, step.dimensions) : Json()},
      {"arguments", Json::array()},
      {"internalized", Json::array()}};
  for (std::size_t i = 0; i < step.argument_count; ++i)
    kernel["arguments"].push_back(json_of_argument(step.arguments[i], step.argument_origins[i]));
  for (const void *identity : std::span(step.internalized, step.internalized_count))
    kernel["internalized"].push_back(buffer_named_by(identity));
  return kernel;
}

/// Gives the file's path, or null if no folder was named.
Result<Json> write_step_code(const kweld_step &step, std::size_t index, const std::string &folder) {
  if (folder.empty())
    return Json();
  std::error_code reported_below;
  std::filesystem::create_directories(folder, reported_below);
  const std::string path =
      folder + "/step" + std::to_string(index) + std::array{".spv", ".cl", ".ptx"}.at(step.format);
  KWELD_TRY(write_output(path, {static_cast<const char *>(step.code), step.code_size}));
  return Json(path);
}

Json texts_of_plan(const kweld_plan *plan, std::uint32_t kind) {
  Json texts = Json::array();
  while (const char *text = kweld_plan_text(plan, kind, texts.size()))
    texts.push_back(text);
  return texts;
}

Result<int> fuse_job_file(const FuseArguments &arguments) {
  KWELD_ASSIGN(const FuseJob job, read_job(arguments.job, arguments.device));
  kweld_plan *plan = nullptr;
  KWELD_TRY(check_status(kweld_compile(job.batch.get(), job.flags, &plan)));
  const Owned<kweld_plan> owner(plan, kweld_plan_release);

  Json steps = Json::array();
  for (std::size_t i = 0; i < kweld_plan_step_count(plan); ++i) {
    kweld_step step{sizeof step};
    KWELD_TRY(check_status(kweld_plan_get_step(plan, i, &step)));
    steps.push_back({{"launches", json_array(step.launches, step.launch_count)}, {"fused", {}}});
    if (step.code != nullptr) {
      KWELD_ASSIGN(const Json file, write_step_code(step, i, arguments.output));
      steps.back()["fused"] = json_of_kernel(step, file);
    }
  }
  print_json({{"steps", steps},
              {"guards", texts_of_plan(plan, KWELD_TEXT_GUARD)},
              {"definitions", texts_of_plan(plan, KWELD_TEXT_DEFINITION)},
              {"refusals", texts_of_plan(plan, KWELD_TEXT_REFUSAL)}});
  return 0;
}

} // namespace

void add_fuse_command(Command &root) {
  Command &fuse =
      root.add("fuse", "Fuse the launches that a file describes, and print the plan as JSON.",
               "kweld fuse job.json --output fused");
  auto &arguments = fuse.values<FuseArguments>();
  fuse.option("JOB", arguments.job, "A JSON file that names the programs, buffers and launches.")
      .required()
      .option("-o,--output DIR", arguments.output, "A folder that receives each fused step's code.")
      .option("--device DEVICE", arguments.device,
              "The device to compile for, as in KWELD_DEVICE. It overrides the file's target.")
      .action([&arguments] { return fuse_job_file(arguments); });
}

} // namespace kweld::cli
