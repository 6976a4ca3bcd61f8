#pragma once

#include "runtime/backends/opencl/driver.h"

#include <string>
#include <utility>
#include <vector>

namespace kweld::opencl {

/// Owns one reference to an OpenCL object.
template <class Native, auto Retain, auto Release> class Handle {
public:
  Handle() = default;
  /// Takes over a reference that the caller has.
  Handle(const Dispatch &cl, Native native) : cl_(&cl), native_(native) {}
  Handle(Handle &&other) noexcept
      : cl_(other.cl_), native_(std::exchange(other.native_, nullptr)) {}
  Handle &operator=(Handle &&other) noexcept {
    std::swap(cl_, other.cl_);
    std::swap(native_, other.native_);
    return *this;
  }
  ~Handle() {
    if (native_)
      (cl_->*Release)(native_);
  }

  static Handle retain(const Dispatch &cl, Native native) {
    (cl.*Retain)(native);
    return {cl, native};
  }

  [[nodiscard]] Native get() const { return native_; }
  [[nodiscard]] const Dispatch &cl() const { return *cl_; }

private:
  const Dispatch *cl_ = nullptr;
  Native native_ = nullptr;
};

using ContextHandle = Handle<cl_context, &Dispatch::clRetainContext, &Dispatch::clReleaseContext>;
using QueueHandle =
    Handle<cl_command_queue, &Dispatch::clRetainCommandQueue, &Dispatch::clReleaseCommandQueue>;
using MemoryHandle = Handle<cl_mem, &Dispatch::clRetainMemObject, &Dispatch::clReleaseMemObject>;
using ProgramHandle = Handle<cl_program, &Dispatch::clRetainProgram, &Dispatch::clReleaseProgram>;
using KernelHandle = Handle<cl_kernel, &Dispatch::clRetainKernel, &Dispatch::clReleaseKernel>;
using SamplerHandle = Handle<cl_sampler, &Dispatch::clRetainSampler, &Dispatch::clReleaseSampler>;
using EventHandle = Handle<cl_event, &Dispatch::clRetainEvent, &Dispatch::clReleaseEvent>;

// The answer of a clGet...Info call: zero or empty if the driver gives none.

template <class T, class Query, class... Keys> T query_value(Query query, Keys... keys) {
  T value{};
  return query(keys..., sizeof(value), &value, nullptr) == CL_SUCCESS ? value : T{};
}

template <class T, class Query, class... Keys>
std::vector<T> query_list(Query query, Keys... keys) {
  std::size_t bytes = 0;
  if (query(keys..., 0, nullptr, &bytes) != CL_SUCCESS || bytes < sizeof(T))
    return {};
  std::vector<T> items(bytes / sizeof(T));
  if (query(keys..., items.size() * sizeof(T), items.data(), nullptr) != CL_SUCCESS)
    items.clear();
  return items;
}

template <class Query, class... Keys> std::string query_text(Query query, Keys... keys) {
  std::vector<char> text = query_list<char>(query, keys...);
  text.push_back('\0');
  return text.data();
}

} // namespace kweld::opencl
