#pragma once

#include "test/support/support.h"

#include <catch2/catch_test_macros.hpp>
#include <kweld/kweld.h>
#include <kweld/statistics.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

namespace kweld::test::c_api {

inline constexpr std::size_t items = 256;
inline constexpr std::size_t bytes = items * sizeof(int);

inline constexpr std::string_view kernels = R"(
  kernel void add(global int *out, global const int *in, int amount) {
    out[get_global_id(0)] = in[get_global_id(0)] + amount;
  }
  kernel void mirror(global int *out, global const int *in) {
    out[get_global_id(0)] = in[get_global_size(0) - 1 - get_global_id(0)];
  })";

inline void ok(kweld_status status) {
  INFO(kweld_last_error());
  REQUIRE(status == KWELD_OK);
}

inline void fails(kweld_status status, kweld_status expected, const std::string &words) {
  INFO(kweld_last_error());
  CHECK(status == expected);
  CHECK(std::string(kweld_last_error()).find(words) != std::string::npos);
}

/// Calls `create(arguments..., &handle)`, and owns the handle.
template <class Handle, class Create, class... Arguments>
std::shared_ptr<Handle> make(void (*release)(Handle *), Create create, Arguments... arguments) {
  Handle *handle = nullptr;
  ok(create(arguments..., &handle));
  return {handle, release};
}

/// A context with `kernels` built in it, and a batch.
struct Recorder {
  explicit Recorder(std::shared_ptr<kweld_context> owner, std::string_view code = kernels,
                    const char *options = nullptr)
      : context(std::move(owner)) {
    const kweld_source source{sizeof source, KWELD_CODE_OPENCL_C, code.data(), code.size(),
                              options};
    program = make(kweld_program_release, kweld_program_create, context.get(), &source);
    restart();
  }

  void restart() { batch = make(kweld_batch_release, kweld_batch_create, context.get()); }

  kweld_status try_launch(const char *kernel, const std::vector<kweld_argument> &arguments,
                          std::size_t global = items) const {
    const kweld_launch launch{sizeof launch,    program.get(),   kernel, 1, {global}, {}, {},
                              arguments.data(), arguments.size()};
    return kweld_batch_add(batch.get(), &launch);
  }

  void add(kweld_argument out, kweld_argument in, int amount, std::size_t global = items,
           std::uint32_t flags = 0) const {
    ok(try_launch("add", {out, in, {KWELD_ARGUMENT_VALUE, flags, &amount, sizeof amount}}, global));
  }

  /// How many launches reached the driver.
  std::uint64_t submit(kweld_queue *queue, std::uint32_t flags = 0) const {
    const std::uint64_t before = get_statistics().kernels_launched;
    ok(kweld_queue_submit(queue, batch.get(), flags));
    return get_statistics().kernels_launched - before;
  }

  [[nodiscard]] std::shared_ptr<kweld_plan> compile() const {
    return make(kweld_plan_release, kweld_compile, batch.get(), 0);
  }

  std::shared_ptr<kweld_context> context;
  std::shared_ptr<kweld_program> program;
  std::shared_ptr<kweld_batch> batch;
};

inline kweld_argument pointer(const void *address) { return {KWELD_ARGUMENT_POINTER, 0, address}; }

inline kweld_step step_of(const std::shared_ptr<kweld_plan> &plan, std::size_t index = 0) {
  kweld_step step{sizeof step};
  ok(kweld_plan_get_step(plan.get(), index, &step));
  return step;
}

/// first, first + 1, ...
inline std::vector<int> counting_from(int first, std::size_t count = items) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

} // namespace kweld::test::c_api
