#include "test/layer/host.h"

#include <catch2/generators/catch_generators.hpp>

namespace kweld::test {

TEST_CASE("call an unknown extension", "[.scenario]") {
  Host host;
  const auto peek = host.extension<PeekFunction>(peek_extension);
  cl_mem out = host.buffer();
  cl_event *done = host.event();
  host.chain(out, {.done = done});
  CHECK(host.launches() == 0);

  Floats values(length);
  ok(peek(host.make_queue(), out, bytes, values.data(), *done));
  CHECK(values == line(2, 2));
  CHECK(host.launches() == 1);
  host.chain(out);
  CHECK(host.launches() == 3);
}

TEST_CASE("call an unknown extension while launches wait for the program", "[.scenario]") {
  Host host;
  const auto peek = host.extension<PeekFunction>(peek_extension);
  cl_command_queue other = host.make_queue();
  cl_mem unrelated = host.input();
  cl_event *ready = host.event();
  ok(clEnqueueMarkerWithWaitList(other, 0, nullptr, ready));
  cl_event gate = host.user_event();
  ok(clEnqueueBarrierWithWaitList(host.queue, 1, &gate, nullptr));
  cl_mem out = host.buffer();
  cl_event *done = host.event();
  host.chain(out, {.done = done});
  CHECK(host.launches() == 0);

  Floats values(length);
  ok(peek(other, unrelated, bytes, values.data(), *ready));
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  ok(peek(other, out, bytes, values.data(), *done));
  CHECK(values == line(2, 2));
}

TEST_CASE("The layer stands aside once an unknown extension is called", "[L7]") {
  const std::string more = GENERATE("", " while launches wait for the program");
  CHECK(run_scenario("call an unknown extension" + more)["unknown_extension"] == 1);
}

} // namespace kweld::test
