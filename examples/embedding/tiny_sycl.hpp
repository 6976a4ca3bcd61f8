// A small SYCL-style runtime. It owns its OpenCL context, queue and buffers, and hands its launches
// to kweld's C API. Fusion needs no word from the user: launches wait until the host needs a
// result.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <kweld/kweld.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace tiny_sycl {

inline void check(kweld_status status) {
  if (status != KWELD_OK)
    throw std::runtime_error(kweld_last_error());
}

inline void check(cl_int status) {
  if (status != CL_SUCCESS)
    throw std::runtime_error("OpenCL error " + std::to_string(status));
}

/// Copies share one allocation, as in SYCL.
template <class T> struct buffer {
  std::shared_ptr<_cl_mem> memory;
  std::size_t count;
};

struct kernel {
  std::shared_ptr<kweld_program> program;
  std::string name;
};

class queue {
public:
  explicit queue(cl_device_id device) {
    cl_int status = CL_SUCCESS;
    context_.reset(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status),
                   clReleaseContext);
    check(status);
    queue_.reset(clCreateCommandQueue(context_.get(), device, 0, &status), clReleaseCommandQueue);
    check(status);

    kweld_context *context = nullptr;
    check(kweld_context_from_opencl(context_.get(), device, &context));
    fuser_.reset(context, kweld_context_release);
    kweld_queue *fusing_queue = nullptr;
    check(kweld_queue_from_opencl(context, queue_.get(), &fusing_queue));
    fusing_queue_.reset(fusing_queue, kweld_queue_release);
    start_batch();
  }

  std::shared_ptr<kweld_program> build(const std::string &opencl_c) {
    const kweld_source source{.struct_size = sizeof source,
                              .format = KWELD_CODE_OPENCL_C,
                              .code = opencl_c.data(),
                              .code_size = opencl_c.size()};
    kweld_program *program = nullptr;
    check(kweld_program_create(fuser_.get(), &source, &program));
    return {program, kweld_program_release};
  }

  template <class T> buffer<T> make_buffer(std::size_t count, const T *values = nullptr) {
    cl_int status = CL_SUCCESS;
    cl_mem memory = clCreateBuffer(context_.get(), values ? CL_MEM_COPY_HOST_PTR : 0,
                                   count * sizeof(T), const_cast<T *>(values), &status);
    check(status);
    return {{memory, clReleaseMemObject}, count};
  }

  template <class... Arguments>
  void parallel_for(std::size_t items, const kernel &code, const Arguments &...given) {
    const kweld_argument arguments[] = {argument_from(given)...};
    const kweld_launch launch{.struct_size = sizeof launch,
                              .program = code.program.get(),
                              .kernel = code.name.c_str(),
                              .dimensions = 1,
                              .global = {items},
                              .arguments = arguments,
                              .argument_count = sizeof...(given)};
    check(kweld_batch_add(batch_.get(), &launch));
  }

  template <class T> std::vector<T> read(const buffer<T> &source) {
    submit_batch();
    std::vector<T> values(source.count);
    check(clEnqueueReadBuffer(queue_.get(), source.memory.get(), CL_TRUE, 0,
                              source.count * sizeof(T), values.data(), 0, nullptr, nullptr));
    return values;
  }

private:
  template <class T> kweld_argument argument_from(const buffer<T> &given) {
    used_.push_back(given.memory);
    return {.kind = KWELD_ARGUMENT_BUFFER, .data = given.memory.get()};
  }

  template <class T> kweld_argument argument_from(const T &value) {
    return {.kind = KWELD_ARGUMENT_VALUE, .data = &value, .size = sizeof value};
  }

  void start_batch() {
    kweld_batch *batch = nullptr;
    check(kweld_batch_create(fuser_.get(), &batch));
    batch_.reset(batch, kweld_batch_release);
  }

  void submit_batch() {
    // A buffer that only this batch still holds can never be read, so it need not be stored.
    for (; !used_.empty(); used_.pop_back())
      if (used_.back().use_count() == 1)
        check(kweld_batch_discard(batch_.get(), used_.back().get()));
    check(kweld_queue_submit(fusing_queue_.get(), batch_.get(), 0));
    start_batch();
  }

  std::shared_ptr<_cl_context> context_;
  std::shared_ptr<_cl_command_queue> queue_;
  std::shared_ptr<kweld_context> fuser_;
  std::shared_ptr<kweld_queue> fusing_queue_;
  std::shared_ptr<kweld_batch> batch_;
  std::vector<std::shared_ptr<_cl_mem>> used_;
};

} // namespace tiny_sycl
