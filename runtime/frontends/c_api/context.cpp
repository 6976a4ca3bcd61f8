#include "runtime/frontends/c_api/context.h"

#include "runtime/execute/address_map.h"
#include "runtime/execute/build_program.h"

namespace kweld::c_api {

Result<std::shared_ptr<BuiltProgram>> Host::build(Program program) {
  return build_program(engine, std::move(program));
}

Result<Location> Host::locate_buffer(const void * /*buffer*/, MemoryNames & /*names*/) {
  return invalid("a buffer needs a context from kweld_context_from_opencl");
}

/// Legality rests on allocations that share no byte, so an overlap is never let in.
Result<> Host::add_memory(std::uint32_t kind, void *start, std::size_t size) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  if (kind > KWELD_MEMORY_SVM)
    return invalid("the kind of memory must be KWELD_MEMORY_USM or KWELD_MEMORY_SVM");
  if (size == 0 || size > INT64_MAX || size > UINTPTR_MAX - first)
    return invalid("an allocation cannot have " + std::to_string(size) + " bytes");

  const std::lock_guard lock(mutex_);
  const auto next = extents_.lower_bound(first + size);
  if (next != extents_.begin() && std::prev(next)->second > first)
    return invalid("the memory overlaps an allocation that was added and has not been removed");
  KWELD_ASSIGN(auto allocation, adopt_memory(kind, start, size));
  extents_.emplace(first, first + size);
  engine->addresses().add(std::move(allocation));
  return {};
}

Result<> Host::remove_memory(const void *start) {
  const std::lock_guard lock(mutex_);
  if (extents_.erase(reinterpret_cast<std::uintptr_t>(start)) == 0)
    return invalid("no allocation that was added starts at this address");
  engine->addresses().remove(start);
  return {};
}

} // namespace kweld::c_api

using kweld::c_api::enter;

kweld_status kweld_context_add_memory(kweld_context *context, uint32_t kind, void *start,
                                      size_t size) {
  return enter({context, start}, [&] { return context->host->add_memory(kind, start, size); });
}

kweld_status kweld_context_remove_memory(kweld_context *context, void *start) {
  return enter({context, start}, [&] { return context->host->remove_memory(start); });
}

void kweld_context_release(kweld_context *context) { delete context; }
