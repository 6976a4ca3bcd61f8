#include "runtime/compile/service_compiler.h"
#include "runtime/config/settings.h"
#include "runtime/model/capture.h"
#include "support/files.h"
#include "tools/kweld/commands.h"

#include <cstdio>

namespace kweld::cli {
namespace {

Result<int> replay_capture(const std::string &path) {
  KWELD_ASSIGN(const std::string bytes, read_file(path));
  const Result<Capture> capture = decode_capture(bytes);
  if (!capture)
    return fail(capture.error().kind, "cannot replay " + path + ": " + capture.error().message);

  ServiceOptions options = service_options(settings());
  options.capture_folder.clear();
  ServiceCompiler compiler(std::move(options));
  std::printf("captured: %s\n", capture->failure.c_str());
  std::printf("compiler: %s\n",
              capture->compiler == compiler.build_id() ? "the same build" : "another build");
  const Result<std::string> answer = compiler.replay(capture->request);
  std::printf("replayed: %s\n", answer ? "kweld-jit answered" : answer.error().message.c_str());
  return answer ? 0 : 1;
}

} // namespace

void add_replay_command(Command &root) {
  Command &replay =
      root.add("replay", "Send a captured request to the compiler again; status 1 if it fails",
               "kweld replay ~/.cache/kweld/captures/0123456789abcdef.capture");
  auto &path = replay.values<std::string>();
  replay.option("FILE", path, "The capture that a warning named").required().action([&path] {
    return replay_capture(path);
  });
}

} // namespace kweld::cli
