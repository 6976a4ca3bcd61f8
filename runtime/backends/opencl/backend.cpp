#include "runtime/backends/opencl/backend.h"

#include "runtime/backends/opencl/handle.h"
#include "runtime/backends/opencl/interop.h"

namespace kweld::opencl {
namespace {

class ClDevice final : public DriverDevice {
public:
  ClDevice(const Dispatch &cl, cl_platform_id platform, cl_device_id id, Device description)
      : cl_(cl), platform_(platform), id_(id), description_(std::move(description)) {}

  [[nodiscard]] const Device &description() const override { return description_; }

  [[nodiscard]] std::uint64_t global_memory_bytes() const override {
    return query_value<cl_ulong>(cl_.clGetDeviceInfo, id_, CL_DEVICE_GLOBAL_MEM_SIZE);
  }

  Result<std::shared_ptr<Context>> make_context() override {
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform_), 0};
    cl_int status = CL_SUCCESS;
    const ContextHandle context(
        cl_, cl_.clCreateContext(properties.data(), 1, &id_, nullptr, nullptr, &status));
    KWELD_TRY(check(status, "clCreateContext"));
    return adopt_context(cl_, context.get(), id_);
  }

private:
  const Dispatch &cl_;
  cl_platform_id platform_;
  cl_device_id id_;
  Device description_;
};

/// The answer of a clGet...IDs call: empty if the driver gives none.
template <class Id, class Query, class... Keys>
std::vector<Id> query_ids(Query query, Keys... keys) {
  cl_uint count = 0;
  if (query(keys..., 0, nullptr, &count) != CL_SUCCESS || count == 0)
    return {};
  std::vector<Id> ids(count);
  if (query(keys..., count, ids.data(), nullptr) != CL_SUCCESS)
    ids.clear();
  return ids;
}

class ClBackend final : public Backend {
public:
  Result<std::vector<std::shared_ptr<DriverDevice>>> devices() override {
    KWELD_ASSIGN(const Dispatch *cl, load_icd_loader());
    std::vector<std::shared_ptr<DriverDevice>> found;
    for (auto *platform : query_ids<cl_platform_id>(cl->clGetPlatformIDs))
      for (auto *id : query_ids<cl_device_id>(cl->clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL))
        if (auto description = describe_device(*cl, id))
          found.push_back(std::make_shared<ClDevice>(*cl, platform, id, *std::move(description)));
    if (found.empty())
      return fail(ErrorKind::no_device, "the OpenCL loader found no driver with a device");
    return found;
  }
};

} // namespace

std::shared_ptr<Backend> make_backend() { return std::make_shared<ClBackend>(); }

} // namespace kweld::opencl
