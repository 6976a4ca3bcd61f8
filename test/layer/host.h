#pragma once

#include "test/layer/spy.h"
#include "test/support/support.h"

#include <CL/cl_ext.h>
#include <catch2/catch_test_macros.hpp>

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

// These tests are a plain OpenCL program. It runs under the layer, in strict mode, waits for the
// compiler, and has the watchdog all but off, so that only its own calls cut batches.

namespace kweld::test {

using Floats = std::vector<float>;

inline constexpr std::size_t length = 1024;
inline constexpr std::size_t bytes = length * sizeof(float);

/// Throws, so that any thread may call it.
void ok(cl_int status);

Spy &spy();

/// Element i is `slope * i + start`.
Floats line(float slope, float start);

struct Waits {
  std::vector<cl_event> after;
  cl_event *done = nullptr;
};

/// A context, a queue, and the kernels `add` and `times`: out[i] = in[i] + k, or * k. It releases
/// what it made, unless told to earlier.
class Host {
public:
  explicit Host(cl_command_queue_properties properties = 0);
  Host(const Host &) = delete;
  Host &operator=(const Host &) = delete;
  ~Host();

  cl_command_queue make_queue(cl_command_queue_properties properties = 0);
  cl_program from_source(const std::string &source);
  cl_program build(const std::string &source, const std::string &options = "");
  cl_program own(cl_program program);
  cl_kernel kernel(cl_program program, const char *name);
  cl_event user_event();
  /// Where an event goes.
  cl_event *event();

  /// Holds `line(1, 0)`.
  cl_mem input();
  cl_mem buffer(cl_mem_flags flags = 0, void *host = nullptr, std::size_t size = bytes);
  cl_mem part_of(cl_mem whole, std::size_t offset, std::size_t size);
  void release(cl_mem buffer);

  /// Launches a kernel of the shape of `add` over `length` items.
  void run(cl_kernel kernel, cl_mem out, cl_mem in, float k, const Waits &waits = {},
           cl_command_queue on = nullptr) const;
  void launch(cl_kernel kernel, const Waits &waits = {}, cl_command_queue on = nullptr) const;
  /// `out = (input + 1) * 2`, which is `line(2, 2)`, through a temporary that it returns.
  cl_mem chain(cl_mem out, const Waits &last = {});
  /// Adds one to the values in two launches, through a temporary that it releases.
  void step(cl_mem values, cl_event *done = nullptr);
  Floats read(cl_mem buffer, const Waits &waits = {}, cl_command_queue on = nullptr) const;

  /// The launches that have reached the driver since this was made.
  [[nodiscard]] int launches() const { return spy().launches - launches_before_; }

  template <class Function> Function extension(const char *name) const {
    return reinterpret_cast<Function>(clGetExtensionFunctionAddressForPlatform(platform, name));
  }

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  cl_program program = nullptr;
  cl_kernel add = nullptr;
  cl_kernel times = nullptr;

private:
  int launches_before_ = 0;
  std::vector<cl_mem> buffers_;
  std::vector<std::function<void()>> releases_;
};

extern const char *const add_and_times;

cl_int status_of(cl_event event);

/// What a process of its own did when it ran one hidden test case.
struct Scenario : Finished {
  std::string stats;

  /// A counter or a refusal.
  [[nodiscard]] long operator[](const std::string &name) const;
};

/// The case must pass. `variables` override the settings above; LAYER_TEST_CACHE names a cache.
Scenario run_scenario(const std::string &name, std::vector<std::string> variables = {});

} // namespace kweld::test
