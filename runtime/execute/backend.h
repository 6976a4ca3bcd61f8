#pragma once

#include "runtime/model/device.h"
#include "runtime/model/launch.h"
#include "support/result.h"

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// What the engine needs from a driver. Three rules hold for every back end:
//  - Every call may come from any thread.
//  - Objects may be destroyed in any order: each keeps alive what it needs.
//  - Destroying an allocation, kernel, event or queue never harms a command already issued.

namespace kweld {

/// A `buffer` has no address that the host could name. The others are unified shared memory.
enum class MemoryKind : std::uint8_t { buffer, device, host, shared };

/// Every `Memory` that reaches the engine is one of these, made by the same context.
class Allocation : public Memory, public std::enable_shared_from_this<Allocation> {
public:
  Allocation(MemoryKind kind, std::uint64_t size, void *address)
      : Allocation(kind, size, address, address) {}
  /// `start` is as for `Memory`. A buffer has one where it uses the program's own memory.
  Allocation(MemoryKind kind, std::uint64_t size, void *address, const void *start)
      : Memory(size, start), kind_(kind), address_(address) {}
  explicit Allocation(const Image &image)
      : Memory(image), kind_(MemoryKind::buffer), address_(nullptr) {}

  [[nodiscard]] MemoryKind kind() const { return kind_; }
  /// Null for a `buffer`. Distinct for each live allocation, even one of zero bytes.
  [[nodiscard]] void *address() const { return address_; }
  /// Never used again in this process, unlike addresses and driver handles. Never zero.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }

private:
  static std::uint64_t next_serial() {
    static std::atomic<std::uint64_t> last{0};
    return last.fetch_add(1, std::memory_order_relaxed) + 1;
  }

  MemoryKind kind_;
  void *address_;
  std::uint64_t serial_ = next_serial();
};

inline Allocation &allocation_of(Memory &memory) { return static_cast<Allocation &>(memory); }

enum class EventStatus : std::uint8_t { queued, submitted, running, complete };

/// Nanoseconds on the device's clock, in this order.
struct Timestamps {
  std::uint64_t queued = 0;
  std::uint64_t submitted = 0;
  std::uint64_t started = 0;
  std::uint64_t ended = 0;
};

/// Runs once, on any thread, perhaps before it has been registered in full. It must not block.
using CompletionCallback = std::function<void(const Result<> &outcome)>;

/// Each call gives an error if the command failed.
class DriverEvent {
public:
  virtual ~DriverEvent() = default;

  /// Needs no earlier flush.
  virtual Result<> wait() = 0;
  virtual Result<EventStatus> status() = 0;
  virtual Result<> on_complete(CompletionCallback callback) = 0;
  /// For a complete command of a profiling queue.
  virtual Result<Timestamps> timestamps() = 0;
};

using DriverEventPtr = std::shared_ptr<DriverEvent>;

/// Of one built kernel: they may be lower than the device's.
struct KernelLimits {
  std::uint64_t max_group_size = 1;
  /// The SIMD width: group sizes that are multiples of it waste no lanes.
  std::uint64_t group_multiple = 1;
  /// Local memory that the kernel declares itself.
  std::uint64_t local_memory_bytes = 0;
  std::optional<Extent> required_group;
  /// Of each work-item; 0 where the driver does not say.
  std::uint64_t private_memory_bytes = 0;
};

class DriverKernel {
public:
  virtual ~DriverKernel() = default;

  [[nodiscard]] virtual const KernelLimits &limits() const = 0;
  /// Absent where the driver does not tell. Sizes that it does not tell are zero.
  [[nodiscard]] virtual std::optional<KernelSignature> signature() const = 0;
  /// Promises, before its first launch, that it reaches only the memory of its pointer arguments.
  virtual void forgo_indirect_access() {}
};

/// A program that the driver has built.
class Module {
public:
  virtual ~Module() = default;

  virtual Result<std::vector<std::string>> kernel_names() = 0;
  /// An unknown name is `invalid_argument`.
  virtual Result<std::shared_ptr<DriverKernel>> make_kernel(const std::string &name) = 0;
  /// What `Context::load_binary` takes, on the same device and driver version.
  virtual Result<std::string> binary() = 0;
};

/// A view, valid during the call that takes it.
struct DriverArgument {
  ArgumentKind kind = ArgumentKind::value;
  Allocation *memory = nullptr;
  /// A pointer's offset into `memory`, or the size of local memory, in bytes.
  std::uint64_t amount = 0;
  std::string_view bytes;
};

/// Where a command stands among others.
struct Ordering {
  /// Events of any queue of the same context.
  std::span<const DriverEventPtr> after;
  /// Receives the command's event. When null, no event need be made.
  DriverEventPtr *done = nullptr;
};

struct QueueProperties {
  bool in_order = true;
  bool profiling = false;
};

/// No command blocks. One that returns an error has not been issued. Ranges of bytes are checked
/// against their allocations (`check_bounds`); empty ones are allowed, and act as markers. An image
/// can only be read whole, or copied whole to one like it.
class DriverQueue {
public:
  virtual ~DriverQueue() = default;

  [[nodiscard]] virtual QueueProperties properties() const = 0;

  /// Sets all arguments and launches, as one step with respect to other threads. The kernel may
  /// also reach any unified shared memory of the context through pointers that it loads. Without
  /// a work-group size, the back end picks one that divides the global size.
  virtual Result<> launch(DriverKernel &kernel, std::span<const DriverArgument> arguments,
                          const NdRange &range, const Ordering &ordering) = 0;
  /// The pattern's size is a power of two up to 128, and divides `offset` and `size`.
  virtual Result<> fill(Allocation &target, std::uint64_t offset, std::uint64_t size,
                        std::string_view pattern, const Ordering &ordering) = 0;
  virtual Result<> copy(Allocation &target, std::uint64_t target_offset, Allocation &source,
                        std::uint64_t source_offset, std::uint64_t size,
                        const Ordering &ordering) = 0;
  /// The host's bytes must stay valid until the command is complete.
  virtual Result<> read(void *host, Allocation &source, std::uint64_t offset, std::uint64_t size,
                        const Ordering &ordering) = 0;
  virtual Result<> write(Allocation &target, std::uint64_t offset, const void *host,
                         std::uint64_t size, const Ordering &ordering) = 0;
  /// Completes after `ordering.after` or, if that is empty, after every earlier command.
  virtual Result<> marker(const Ordering &ordering) = 0;

  /// Makes sure that what was issued will run.
  virtual Result<> flush() = 0;
  virtual Result<> finish() = 0;
};

/// One device, and the memory and modules that belong together on it.
class Context {
public:
  virtual ~Context() = default;

  [[nodiscard]] virtual const Device &device() const = 0;

  /// Whether `build` takes the program as it is. If not, the engine has it translated.
  [[nodiscard]] virtual bool accepts(const Program &program) const = 0;
  /// A failed build is `build_failed`, with the driver's log in the message.
  virtual Result<std::shared_ptr<Module>> build(const Program &program) = 0;
  virtual Result<std::shared_ptr<Module>> load(const DeviceCode &code) = 0;
  virtual Result<std::shared_ptr<Module>> load_binary(std::string_view binary,
                                                      const std::string &build_options) = 0;

  [[nodiscard]] virtual bool supports(MemoryKind kind) const = 0;
  /// Zero bytes are allowed. The content is undefined. Every kind is aligned to 128 bytes.
  virtual Result<std::shared_ptr<Allocation>> allocate(MemoryKind kind, std::uint64_t size) = 0;
  virtual Result<std::shared_ptr<Allocation>> allocate_image(const Image &) {
    return fail(ErrorKind::unsupported, "this back end has no images");
  }

  /// Where the device has no out-of-order queues, an in-order one stands in.
  virtual Result<std::shared_ptr<DriverQueue>> make_queue(const QueueProperties &properties) = 0;
};

/// A device that a back end offers.
class DriverDevice {
public:
  virtual ~DriverDevice() = default;

  [[nodiscard]] virtual const Device &description() const = 0;
  [[nodiscard]] virtual std::uint64_t global_memory_bytes() const = 0;
  virtual Result<std::shared_ptr<Context>> make_context() = 0;
};

class Backend {
public:
  virtual ~Backend() = default;

  /// In the driver's order. A missing loader or driver is `no_device`, and says what is missing.
  virtual Result<std::vector<std::shared_ptr<DriverDevice>>> devices() = 0;
};

inline Result<> check_bounds(const Memory &memory, std::uint64_t offset, std::uint64_t size) {
  if (offset <= memory.size() && size <= memory.size() - offset)
    return {};
  return fail(ErrorKind::invalid_argument,
              std::to_string(size) + " bytes at offset " + std::to_string(offset) +
                  " overrun an allocation of " + std::to_string(memory.size()) + " bytes");
}

} // namespace kweld
