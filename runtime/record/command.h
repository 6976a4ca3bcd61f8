#pragma once

#include "runtime/execute/event.h"
#include "runtime/record/kernel_function.h"
#include "runtime/record/storage.h"

namespace kweld::record {

/// What the program has as the event of a held command.
class HeldEvent {
public:
  /// `batch` is the event of the command's batch. `timing` is null unless the queue profiles. A
  /// marker is given those of the command that it follows.
  virtual void resolve(const Result<DriverEventPtr> &batch, EventPtr timing) = 0;

protected:
  ~HeldEvent() = default;
};

/// A launch, fill or copy that the driver would accept. It is used again and again, for its
/// storage.
struct Command {
  /// The front end's code for its kind.
  std::uint32_t type = 0;
  /// It is given its kernel only if it is held, and its memories only when it is issued.
  Launch launch;
  /// Null for a fill or a copy. It is valid until the command has been recorded.
  KernelFunction *function = nullptr;
  std::uint64_t program = 0;
  /// A `Storage` for each pointer among the arguments.
  std::vector<Usage *> storages;
  /// Issued events that it waits for.
  std::vector<DriverEventPtr> after;
  /// Null once the program has no more use for it.
  HeldEvent *event = nullptr;
  /// Of the markers and barriers that came right after it.
  std::vector<HeldEvent *> markers;
  /// It could not be held after all, and only keeps its place.
  bool withdrawn = false;

  /// Makes it a launch of the kernel, whose arguments have yet to be described.
  void start_kernel(KernelFunction &kernel, std::uint64_t program_key, std::size_t arguments) {
    function = &kernel;
    program = program_key;
    storages.clear();
    launch.operation = Operation::kernel;
    launch.arguments.resize(arguments);
  }
};

/// Absent unless the storage is tracked, and the part lies within it.
std::optional<Region> part_of(Storage &storage, std::uint64_t offset, std::uint64_t size);

/// False if a driver might reject the command.
bool describe_fill(Command &command, std::uint32_t type, const std::optional<Region> &target,
                   const void *pattern, std::size_t pattern_size);
bool describe_copy(Command &command, std::uint32_t type, const std::optional<Region> &target,
                   const std::optional<Region> &source);

} // namespace kweld::record
