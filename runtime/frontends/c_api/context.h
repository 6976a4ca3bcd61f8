#pragma once

#include "runtime/execute/built_program.h"
#include "runtime/execute/engine.h"
#include "runtime/frontends/c_api/status.h"

#include <map>
#include <mutex>

namespace kweld::c_api {

/// A batch's buffers and identities, by the word with which the caller names each.
struct NamedMemory {
  std::uint32_t argument_kind = KWELD_ARGUMENT_BUFFER;
  std::shared_ptr<Allocation> allocation;
};
using MemoryNames = std::map<const void *, NamedMemory>;

/// An engine, and how the caller's objects become the engine's. Each back end derives from it.
class Host {
public:
  explicit Host(std::shared_ptr<Context> context) : engine(Engine::create(std::move(context))) {}
  virtual ~Host() = default;

  virtual Result<std::shared_ptr<BuiltProgram>> build(Program program);
  /// Adds the whole buffer to `names`, unless it is there.
  virtual Result<Location> locate_buffer(const void *buffer, MemoryNames &names);

  Result<> add_memory(std::uint32_t kind, void *start, std::size_t size);
  Result<> remove_memory(const void *start);

  const std::shared_ptr<Engine> engine;

private:
  virtual Result<std::shared_ptr<Allocation>> adopt_memory(std::uint32_t kind, void *start,
                                                           std::size_t size) = 0;

  std::mutex mutex_;
  /// From the start of each allocation to its end.
  std::map<std::uintptr_t, std::uintptr_t> extents_;
};

} // namespace kweld::c_api

struct kweld_context {
  std::shared_ptr<kweld::c_api::Host> host;
};
