#include "runtime/frontends/api/errors.h"
#include "runtime/frontends/api/internals.h"
#include "runtime/frontends/api/stream.h"

#include <kweld/usm.hpp>

#include <algorithm>

namespace kweld {
namespace {

struct UsmKind {
  usm::alloc asked;
  MemoryKind given;
  const char *name;
};

constexpr std::array<UsmKind, 3> usm_kinds{{{usm::alloc::host, MemoryKind::host, "host"},
                                            {usm::alloc::device, MemoryKind::device, "device"},
                                            {usm::alloc::shared, MemoryKind::shared, "shared"}}};

Engine &engine_of(const queue &owner) { return detail::stream_of(owner)->commands().engine(); }

} // namespace

void *malloc(std::size_t bytes, const queue &owner, usm::alloc kind) {
  Engine &engine = engine_of(owner);
  const auto *known = std::ranges::find(usm_kinds, kind, &UsmKind::asked);
  if (known == usm_kinds.end())
    throw exception(errc::invalid, "usm::alloc::unknown cannot be allocated");
  if (!engine.context().supports(known->given))
    throw exception(errc::feature_not_supported,
                    engine.device().name + " has no " + known->name + " allocations");

  auto allocated = engine.context().allocate(known->given, bytes);
  if (!allocated && allocated.error().kind == ErrorKind::out_of_memory)
    return nullptr;
  const auto memory = detail::checked(std::move(allocated));
  engine.addresses().add(memory);
  return memory->address();
}

void free(void *pointer, const queue &owner) {
  if (pointer == nullptr)
    return;
  const auto memory = engine_of(owner).addresses().remove(pointer);
  if (!memory)
    throw exception(errc::invalid, "free needs the start of a live allocation of this device");

  std::vector<std::shared_ptr<detail::Stream>> users;
  for (const auto &stream : detail::stream_of(owner)->owner().streams()) {
    stream->retain(memory);
    if (stream->commands().uses(*memory))
      users.push_back(stream);
  }
  if (users.size() == 1)
    users.front()->commands().mark_dead(*memory);
}

usm::alloc get_pointer_type(const void *pointer, const queue &owner) {
  const auto location = engine_of(owner).addresses().find(pointer);
  if (!location)
    return usm::alloc::unknown;
  return std::ranges::find(usm_kinds, location->memory->kind(), &UsmKind::given)->asked;
}

} // namespace kweld
