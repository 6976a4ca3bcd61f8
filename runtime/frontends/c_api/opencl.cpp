#include "runtime/frontends/c_api/queue.h"

#ifdef KWELD_WITH_OPENCL
#include "runtime/backends/opencl/context.h"
#endif

namespace kweld::c_api {
namespace {

#ifdef KWELD_WITH_OPENCL

using opencl::query_value;

class OpenClHost final : public Host {
public:
  using Host::Host;

  Result<Location> locate_buffer(const void *buffer, MemoryNames &names) override {
    if (const auto known = names.find(buffer); known != names.end()) {
      if (known->second.argument_kind != KWELD_ARGUMENT_BUFFER)
        return invalid("the same word names a buffer and an identity");
      return Location{known->second.allocation, 0};
    }
    auto *native = static_cast<cl_mem>(const_cast<void *>(buffer));
    const auto info = context().cl.clGetMemObjectInfo;
    if (query_value<cl_mem_object_type>(info, native, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER ||
        query_value<cl_context>(info, native, CL_MEM_CONTEXT) != context().native())
      return invalid("it is not a buffer of this context");
    if (auto *parent = query_value<cl_mem>(info, native, CL_MEM_ASSOCIATED_MEMOBJECT)) {
      KWELD_ASSIGN(const Location whole, locate_buffer(parent, names));
      return Location{whole.memory, query_value<std::size_t>(info, native, CL_MEM_OFFSET)};
    }

    const auto size = query_value<std::size_t>(info, native, CL_MEM_SIZE);
    if (auto *host = query_value<char *>(info, native, CL_MEM_HOST_PTR))
      if (const auto shared = engine->addresses().find(host);
          shared && shared->offset < shared->memory->size())
        return fail(ErrorKind::unsupported,
                    "the buffer lies in memory that was added; pass that memory's pointer");
    auto allocation = opencl::adopt_buffer(context(), native, size);
    names.emplace(buffer, NamedMemory{KWELD_ARGUMENT_BUFFER, allocation});
    return Location{std::move(allocation), 0};
  }

private:
  opencl::ClContext &context() { return opencl::ClContext::of(engine->context()); }

  Result<std::shared_ptr<Allocation>> adopt_memory(std::uint32_t kind, void *start,
                                                   std::size_t size) override {
    const bool is_svm = kind == KWELD_MEMORY_SVM;
    if (is_svm ? engine->device().opencl_version < 200 : !context().usm)
      return fail(ErrorKind::unsupported, engine->device().name + " has no such kind of memory");
    return opencl::adopt_pointer(context(),
                                 is_svm ? opencl::PointerApi::svm : opencl::PointerApi::intel_usm,
                                 MemoryKind::device, start, size);
  }
};

Result<std::shared_ptr<Host>> wrap_context(cl_context native, cl_device_id device) {
  KWELD_ASSIGN(const opencl::Dispatch *cl, opencl::load_icd_loader());
  KWELD_ASSIGN(auto context, opencl::adopt_context(*cl, native, device));
  return std::make_shared<OpenClHost>(std::move(context));
}

Result<std::shared_ptr<Queue>> wrap_queue(Host &host, cl_command_queue native) {
  auto *context = dynamic_cast<opencl::ClContext *>(&host.engine->context());
  if (context == nullptr)
    return invalid("an OpenCL queue needs a context from kweld_context_from_opencl");
  const auto info = context->cl.clGetCommandQueueInfo;
  if (query_value<cl_context>(info, native, CL_QUEUE_CONTEXT) != context->native() ||
      query_value<cl_device_id>(info, native, CL_QUEUE_DEVICE) != context->device_id)
    return invalid("the queue belongs to another context or device");
  KWELD_ASSIGN(auto driver, opencl::adopt_queue(*context, native));
  return Queue::create(host.engine, std::move(driver));
}

#else

Result<std::shared_ptr<Host>> wrap_context(_cl_context *, _cl_device_id *) {
  return fail(ErrorKind::unsupported, "this build of kweld has no OpenCL back end");
}

Result<std::shared_ptr<Queue>> wrap_queue(Host &, _cl_command_queue *) {
  return fail(ErrorKind::unsupported, "this build of kweld has no OpenCL back end");
}

#endif

} // namespace
} // namespace kweld::c_api

using namespace kweld::c_api;

kweld_status kweld_context_from_opencl(_cl_context *native, _cl_device_id *device,
                                       kweld_context **context) {
  return create(context, {native, device}, [&] { return wrap_context(native, device); });
}

kweld_status kweld_queue_from_opencl(kweld_context *context, _cl_command_queue *native,
                                     kweld_queue **queue) {
  return create(queue, {context, native}, [&] { return wrap_queue(*context->host, native); });
}
