#pragma once

#include "runtime/execute/backend.h"
#include "runtime/record/traces/history.h"

namespace kweld::record {

class Recorder;
class Session;

/// In the program's buffers and shared memory.
inline std::atomic<std::uint64_t> allocated_bytes{0};

/// A buffer, a sub-buffer, or shared memory with an address.
struct Storage : Usage {
  const Session *session = nullptr;
  /// The front end's handle. Null for shared memory.
  void *buffer = nullptr;
  /// Of shared memory, or of the host's memory that a buffer uses.
  void *address = nullptr;
  /// Tells apart a front end's kinds of shared memory, between which nothing is copied.
  bool is_usm = false;
  MemoryKind kind = MemoryKind::buffer;
  /// Of a sub-buffer.
  std::shared_ptr<Storage> parent;
  std::uint64_t origin = 0;
  /// Whether kernels may both read and write it.
  bool unrestricted = true;
  /// It was given its contents when it was made, and no launch has used it yet.
  bool filled = false;
  /// Made when a held launch first names it.
  std::shared_ptr<Allocation> allocation;
  /// The latest to use it, which is gone unless the session still lists it.
  Recorder *recorder = nullptr;
  /// Arguments of held launches, on any queue. For their sake it owns itself once it is released.
  std::uint32_t held_uses = 0;
  std::shared_ptr<Storage> self;

  // The rest is kept with the whole buffer, and counts its sub-buffers in.

  /// The program's references, and the arguments of held launches.
  std::uint32_t references = 1;
  std::uint32_t all_held_uses = 0;
  std::uint32_t maps = 0;
  /// An image or the host can read it without a reference.
  bool exposed = false;
  /// Its bytes are another allocation's too, or may change while a kernel runs.
  bool untracked = false;

  [[nodiscard]] Storage &whole() { return parent ? *parent : *this; }
  [[nodiscard]] bool host_can_see() const { return !buffer || maps > 0 || exposed; }
  [[nodiscard]] bool unreachable() const { return references == 0 && maps == 0 && !exposed; }
};

/// A part of an allocation.
struct Region {
  Storage *storage = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

} // namespace kweld::record
