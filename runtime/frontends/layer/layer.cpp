#include "runtime/frontends/layer/layer.h"

#include "runtime/config/settings.h"
#include "runtime/frontends/layer/batch_observer.h"
#include "runtime/frontends/layer/recorder.h"
#include "runtime/model/encoding.h"
#include "support/warnings.h"

#include <cstring>

namespace kweld::layer {
namespace {

opencl::Dispatch dispatch_below{};
Layer *the_layer = nullptr;

Session begin_session(ContextState &context, cl_device_id device) {
  Session session{device};
  auto adopted = opencl::adopt_context(next(), context.handle, device);
  if (!adopted) {
    warn_once("layer-context", "launches run unfused: " + adopted.error().message);
    return session;
  }
  const auto info = next().clGetDeviceInfo;
  session.global_memory_bytes = ask<cl_ulong>(info, device, CL_DEVICE_GLOBAL_MEM_SIZE);
  session.max_work_items = ask<cl_uint>(info, device, CL_DEVICE_ADDRESS_BITS) > 32
                               ? std::uint64_t{1} << 40U
                               : std::uint64_t{1} << 31U;
  session.buffer_alignment =
      std::max<cl_uint>(ask<cl_uint>(info, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1);
  session.observer = std::make_shared<BatchObserver>(*adopted);
  session.engine = Engine::create(*std::move(adopted), {.compile_mode = CompileMode::background,
                                                        .observer = session.observer,
                                                        .keep_ir = settings().explain == "ir"});
  session.traces = std::make_unique<record::TraceLibrary>(session.engine, !holds_every_launch());
  session.is_discrete = ask<cl_bool>(info, device, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_FALSE;
  // An argument passed by value may hold the address of any of these.
  for (const auto &[address, storage] : context.pointers)
    allocation_for(session, *storage);
  return session;
}

} // namespace

const opencl::Dispatch &next() { return dispatch_below; }

const Layer &unlocked_layer() { return *the_layer; }

bool holds_every_launch() {
  const Settings &set = settings();
  return set.compile == "blocking" || !set.fusion_caching || set.verify || set.explain != "off";
}

void start_layer(const opencl::Dispatch &below, std::size_t entries) {
  std::memcpy(&dispatch_below, &below, std::min(entries * sizeof(void *), sizeof(below)));
  the_layer = new Layer;
}

void forget_parent() {
  // Another thread may have been in the middle of changing the old state.
  the_layer = new Layer;
  the_layer->aside = true;
}

void Layer::flush_all(std::string_view cause) {
  while (!holding.empty())
    if (!holding.back()->flush(cause))
      return;
}

Locked::Locked() : layer_(*the_layer) {
  layer_.mutex.lock();
  ++layer_.lock_depth;
}

Locked::~Locked() {
  if (--layer_.lock_depth > 0 || (layer_.afterwards.empty() && layer_.retired.empty())) {
    layer_.mutex.unlock();
    return;
  }
  const auto retired = std::exchange(layer_.retired, {});
  const auto afterwards = std::exchange(layer_.afterwards, {});
  layer_.mutex.unlock();
  for (const auto &action : afterwards)
    action();
}

Session *session_for(ContextState &context, cl_device_id device) {
  if (!context.session)
    context.session = begin_session(context, device);
  Session &session = *context.session;
  return session.engine && session.device == device ? &session : nullptr;
}

/// The key leaves out included files, which may not be known yet.
std::uint64_t open_traces(Session &session, ProgramState &program) {
  if (program.key == 0) {
    for (const TranslationUnit &unit : program.source->units)
      program.key = 31 * program.key + std::hash<std::string>()(unit.code) +
                    std::hash<std::string>()(unit.options + encode(unit.specializations));
    session.traces->open(program.key);
  }
  return program.key;
}

const std::shared_ptr<Allocation> &allocation_for(Session &session, Storage &storage) {
  if (storage.allocation)
    return storage.allocation;
  Context &context = session.engine->context();
  if (storage.buffer)
    return storage.allocation = opencl::adopt_buffer(context, storage.buffer, storage.size);
  storage.allocation =
      opencl::adopt_pointer(context, storage.api, storage.kind, storage.address, storage.size);
  if (!storage.untracked)
    session.engine->addresses().add(storage.allocation);
  return storage.allocation;
}

cl_int answer(const void *bytes, std::size_t size, std::size_t room, void *value,
              std::size_t *size_ret) {
  if (value && room < size)
    return CL_INVALID_VALUE;
  if (value)
    std::memcpy(value, bytes, size);
  if (size_ret)
    *size_ret = size;
  return CL_SUCCESS;
}

} // namespace kweld::layer
