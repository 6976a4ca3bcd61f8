#pragma once

#include "runtime/execute/backend.h"

#include <catch2/catch_test_macros.hpp>

namespace kweld::test::contract {

using Ints = std::vector<int>;
using AllocationPtr = std::shared_ptr<Allocation>;
using QueuePtr = std::shared_ptr<DriverQueue>;

/// The value. Throws the error's message, so that other threads may use it too.
template <class T> T must(Result<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>)
    return *std::move(result);
}

/// Checks that a call failed in this way, with `words` in its message.
template <class T> void fails(const Result<T> &result, ErrorKind kind, const char *words = "") {
  REQUIRE_FALSE(result.has_value());
  INFO(result.error().message);
  CHECK(result.error().kind == kind);
  CHECK(result.error().message.find(words) != std::string::npos);
}

/// Compiled by Clang and the translator themselves, so that kweld's compiler plays no part.
Program spirv_program(const std::string &source);

/// The kernels of kernels.cl, in a form that the context builds.
Program suite_program(const Context &context);

/// A context, with those kernels and an in-order queue.
struct Rig {
  explicit Rig(DriverDevice &device);

  [[nodiscard]] std::shared_ptr<DriverKernel> kernel(const std::string &name) const;
  [[nodiscard]] QueuePtr make_queue(const QueueProperties &properties = {}) const;
  [[nodiscard]] std::vector<MemoryKind> memory_kinds() const;
  /// These two wait for the copy, but for no other queue.
  [[nodiscard]] AllocationPtr upload(const Ints &values,
                                     MemoryKind kind = MemoryKind::buffer) const;
  [[nodiscard]] Ints download(const AllocationPtr &memory) const;

  std::shared_ptr<Context> context;
  std::shared_ptr<Module> module;
  QueuePtr queue;
};

/// The devices of the back end that KWELD_DEVICE names, or the one that its index names. Skips
/// the test if there is none, or fails it if the device is one that the toolchain provides.
const std::vector<std::shared_ptr<DriverDevice>> &devices_under_test();

/// Makes the calling test run once for each device under test.
DriverDevice &each_device();
/// The same, with a rig that lasts from test to test.
const Rig &each_rig();

inline DriverArgument pointer(const AllocationPtr &memory, std::uint64_t offset = 0) {
  return {ArgumentKind::pointer, memory.get(), offset};
}

template <class T> std::string_view bytes_of(const T &value) {
  return {reinterpret_cast<const char *>(&value), sizeof value};
}

template <class T> DriverArgument value(const T &held) { return {.bytes = bytes_of(held)}; }

inline DriverArgument local_memory(std::uint64_t size) {
  return {.kind = ArgumentKind::local, .amount = size};
}

inline NdRange items(std::uint64_t count, std::uint64_t group = 0) {
  return {.global = {count, 1, 1}, .local = group != 0 ? Extent{group, 1, 1} : Extent{}};
}

inline Ordering signals(DriverEventPtr &done) { return {.done = &done}; }
inline Ordering after(const DriverEventPtr &event, DriverEventPtr *done = nullptr) {
  return {{&event, 1}, done};
}

inline Result<> launch(const QueuePtr &queue, const std::shared_ptr<DriverKernel> &kernel,
                       std::initializer_list<DriverArgument> arguments, const NdRange &range,
                       const Ordering &ordering = {}) {
  return queue->launch(*kernel, {arguments.begin(), arguments.size()}, range, ordering);
}

} // namespace kweld::test::contract
