#pragma once

#include "test/support/support.h"

#include <kweld/kweld.hpp>

#include <catch2/catch_test_macros.hpp>

#include <cstring>
#include <functional>
#include <string>
#include <vector>

namespace kweld::test {

using Ints = std::vector<int>;
using Floats = std::vector<float>;
using Names = std::vector<std::string>;

/// The size of most tests' data, and of their work-groups.
inline constexpr std::size_t items = 256;
inline constexpr std::size_t group_items = 32;

/// A kernel for the device that KWELD_DEVICE selects. Each text is built once.
kernel kernel_of(const std::string &source, const std::string &name = "k",
                 const std::string &options = "");

/// Kernels that many tests share, so that the driver builds them once. All work on item `i`.
kernel add();       ///< (out, a, b): out = a + b
kernel multiply();  ///< (out, a, b): out = a * b
kernel add_value(); ///< (out, a, int value): out = a + value
kernel increase();  ///< (t, a): t += a
kernel reverse();   ///< (out, a): out = a in reverse order
/// (out, a): each work-group's part of `a` in reverse order
kernel reverse_groups();

bool runs_on_pocl();
/// Whether the device is the Level Zero test driver, which executes on PoCL.
bool hides_pocl();

/// `count` values of `make(i)`.
template <class Make> auto table(Make make, std::size_t count = items) {
  std::vector<decltype(make(0))> values;
  values.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    values.push_back(make(static_cast<int>(i)));
  return values;
}

/// 0, step, 2 * step, ...
Ints ramp(int step = 1, std::size_t count = items);
Ints repeated(int value, std::size_t count = items);

/// A buffer with a copy of the values.
template <class T> buffer<T> holding(const std::vector<T> &values, property_list properties = {}) {
  return {values.begin(), values.end(), properties};
}

template <class T, int D> std::vector<T> content(const buffer<T, D> &data) {
  const host_accessor view{data.template reinterpret<T>(), read_only};
  return {view.begin(), view.end()};
}

template <class T, int D> std::vector<unsigned char> bits(const buffer<T, D> &data) {
  return content(data.template reinterpret<unsigned char>());
}

/// What the statistics counted while `work` ran.
statistics counted(const std::function<void()> &work);
Names refusal_names(const statistics &counts);

/// A queue that can fuse.
struct Fusing {
  explicit Fusing(property_list properties = property::queue::enable_fusion{}) : q(properties) {}

  /// Submits in fusion mode, completes the fusion and waits for it.
  statistics fuse(const std::function<void()> &submit, property_list properties = {});

  /// `out` must get the same bits from the fused commands as from the driver's own unfused run.
  template <class T>
  statistics fuse_like_unfused(const buffer<T> &out, const std::function<void()> &submit) {
    const std::vector<T> before = content(out);
    submit();
    const auto unfused = bits(out);
    std::ranges::copy(before, host_accessor{out}.begin());
    const statistics counts = fuse(submit);
    CHECK(bits(out) == unfused);
    return counts;
  }

  queue q;
  fusion_wrapper fusion{q};
  buffer<int> a = holding(ramp(1));
  buffer<int> b = holding(ramp(2));
  buffer<int> t = holding(repeated(-1));
  buffer<int> out = holding(repeated(-1));
};

/// Device memory that frees itself.
template <class T> struct DeviceArray {
  DeviceArray(queue &owner, const std::vector<T> &values)
      : q(owner), size(values.size()), data(malloc_device<T>(size, q)) {
    q.copy(values.data(), data, size).wait();
  }
  DeviceArray(const DeviceArray &) = delete;
  DeviceArray &operator=(const DeviceArray &) = delete;
  ~DeviceArray() { kweld::free(data, q); }

  std::vector<T> content() {
    std::vector<T> values(size);
    q.copy(data, values.data(), size).wait();
    return values;
  }

  queue q;
  std::size_t size;
  T *data;
};

/// Checks that `work` throws with this code, and with each of the words in its message.
void check_throws(errc code, const Names &words, const std::function<void()> &work);

/// Settings are read once, so a test of one runs a hidden test case in a new process.
Finished run_hidden_case(const std::string &name, const Names &variables);

std::size_t occurrences(const std::string &text, const std::string &word);

/// Compiles with the toolchain's Clang and translator, or skips the test if they are missing.
std::vector<std::byte> spirv_of(const std::string &source);

} // namespace kweld::test
