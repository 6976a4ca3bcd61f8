#include "runtime/compile/service_compiler.h"
#include "runtime/model/capture.h"
#include "runtime/model/encoding.h"
#include "support/files.h"
#include "test/support/mutated.h"
#include "test/unit/jit/jobs.h"

#include <random>
#include <sys/socket.h>

namespace kweld::test::jit {
namespace {

using protocol::MessageKind;

/// Whatever is accepted must be exactly what was written.
template <class T> void fuzz_decoder(const T &sample, std::mt19937 &random) {
  const std::string whole = encode(sample);
  int refused = 0, misread = 0;
  for (int i = 0; i < 3000; ++i) {
    const std::string bytes = mutated(whole, random);
    const Result<T> value = decode<T>(bytes);
    refused += value ? 0 : 1;
    misread += value && encode(*value) != bytes ? 1 : 0;
  }
  CHECK(refused > 0);
  CHECK(misread == 0);
}

Result<protocol::Message> received_from(const std::string &bytes) {
  int ends[2];
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  const FileDescriptor ours(ends[0]), theirs(ends[1]);
  send(theirs.get(), bytes.data(), bytes.size(), 0);
  shutdown(theirs.get(), SHUT_WR);
  return protocol::receive_message(ours.get(), protocol::Deadline::max());
}

} // namespace

TEST_CASE("damaged jobs and answers are refused or read exactly") {
  std::mt19937 random(1);
  ServiceCompiler compiler({});
  const FusionJob job = two_launch_job(adding_kernel);
  fuzz_decoder(job, random);
  fuzz_decoder(protocol::ProgramJob{job.programs[0], job.device, "/"}, random);
  fuzz_decoder(value_of(compiler.inspect(job.programs[0], job.device)), random);
  fuzz_decoder(value_of(compiler.fuse(job)), random);
  fuzz_decoder(Error{ErrorKind::io, "message", 3}, random);
}

TEST_CASE("the compiler survives damaged requests") {
  std::mt19937 random(2);
  ServiceCompiler compiler({});
  const std::string whole = encode(two_launch_job(adding_kernel));
  int refused = 0;
  for (int i = 0; i < 300; ++i) {
    const Result<std::string> answer = compiler.replay({MessageKind::fuse, mutated(whole, random)});
    INFO("mutation " << i << ": " << (answer ? "" : answer.error().message));
    CHECK((answer || answer.error().kind != ErrorKind::compiler_unavailable));
    refused += answer ? 0 : 1;
  }
  CHECK(refused > 0);
}

TEST_CASE("a damaged message is refused before its claimed size is believed") {
  using namespace std::string_literals;
  CHECK(value_of(received_from("\2\0\0\0\5ok"s)).payload == "ok");
  check_error(received_from("\3\0\0\0\5ok"s), ErrorKind::io, "closed");
  check_error(received_from("\2\0\0\0\77ok"s), ErrorKind::damaged, "damaged");
  check_error(received_from("\xff\xff\xff\xff\5ok"s), ErrorKind::damaged, "damaged");
  check_error(protocol::outcome_of({MessageKind::failure, "?"}), ErrorKind::compiler_unavailable,
              "damaged");
}

TEST_CASE("any damage to a capture is found") {
  std::mt19937 random(3);
  const std::string whole =
      encode_capture({{}, "why", {MessageKind::fuse, encode(two_launch_job(adding_kernel))}});
  CHECK(value_of(decode_capture(whole)).failure == "why");
  int accepted = 0;
  for (int i = 0; i < 3000; ++i) {
    const std::string bytes = mutated(whole, random);
    accepted += bytes != whole && decode_capture(bytes) ? 1 : 0;
  }
  CHECK(accepted == 0);
}

TEST_CASE("a capture of format 1 still replays") {
  const Finished replayed =
      run({"kweld", "replay", source_dir() + "/test/unit/jit/format-1.capture"});
  INFO(replayed.out << replayed.err);
  CHECK(replayed.status == 0);
  CHECK(contains(replayed.out, "replayed: kweld-jit answered"));
}

TEST_CASE("replaying what is no capture says so") {
  const TempDir folder;
  write_text(folder / "file", "something else");
  const Finished replayed = run({"kweld", "replay", folder / "file"});
  CHECK(replayed.status == 1);
  CHECK(contains(replayed.err, "not a kweld capture"));
}

} // namespace kweld::test::jit
