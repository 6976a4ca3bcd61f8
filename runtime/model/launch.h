#pragma once

#include "runtime/model/image.h"
#include "runtime/model/program.h"

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace kweld {

using Extent = std::array<std::uint64_t, 3>;

/// In OpenCL's order: dimension 0 varies fastest. Unused dimensions have size 1 and offset 0.
struct NdRange {
  std::uint8_t dimensions = 1;
  Extent global{1, 1, 1};
  Extent offset{0, 0, 0};
  /// All zero when the user gave no work-group size.
  Extent local{0, 0, 0};

  [[nodiscard]] bool has_local() const { return local[0] != 0; }
};

/// An allocation. Two of these in one batch never share a byte: an inner pointer, or a sub-buffer
/// that overlaps another, is what holds it and an offset. Back ends derive from it.
class Memory {
public:
  /// Without a `start`, it is where the driver chose, which suits any type.
  explicit Memory(std::uint64_t size, const void *start = nullptr)
      : size_(size), start_(reinterpret_cast<std::uintptr_t>(start)) {}
  explicit Memory(const Image &image) : size_(image.bytes()), start_(0), image_(image) {}
  Memory(const Memory &) = delete;
  Memory &operator=(const Memory &) = delete;
  virtual ~Memory() = default;

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool is_aligned_to(std::uint32_t bytes) const { return start_ % bytes == 0; }
  /// An image is named only whole, and only by a kernel's parameter for one.
  [[nodiscard]] const std::optional<Image> &image() const { return image_; }

private:
  std::uint64_t size_;
  std::uintptr_t start_;
  std::optional<Image> image_;
};

/// One kernel of one program. The engine derives from it to run it unfused.
class Kernel {
public:
  Kernel(std::shared_ptr<const Program> program, const Digest &program_digest, std::string name)
      : program_(std::move(program)), program_digest_(program_digest), name_(std::move(name)) {}
  Kernel(const Kernel &) = delete;
  Kernel &operator=(const Kernel &) = delete;
  virtual ~Kernel() = default;

  [[nodiscard]] const std::shared_ptr<const Program> &program() const { return program_; }
  [[nodiscard]] const Digest &program_digest() const { return program_digest_; }
  [[nodiscard]] const std::string &name() const { return name_; }

private:
  std::shared_ptr<const Program> program_;
  Digest program_digest_;
  std::string name_;
};

enum class Promotion : std::uint8_t { none, to_private, to_local };
/// An image is given as a `pointer`. A `sampler` has its state as four `bytes`.
enum class ArgumentKind : std::uint8_t { pointer, null_pointer, local, value, sampler };

/// Eight bytes of a by-value argument that hold an address inside a known allocation.
struct EmbeddedPointer {
  std::uint32_t position = 0;
  std::shared_ptr<Memory> memory;
  std::uint64_t offset = 0;
};

struct Argument {
  ArgumentKind kind = ArgumentKind::value;
  Promotion promotion = Promotion::none;
  std::shared_ptr<Memory> memory;
  /// A pointer's offset into `memory`, or the size of local memory, in bytes.
  std::uint64_t amount = 0;
  std::string bytes;
  /// The parts of `bytes` to compile in as constants.
  std::vector<ByteRange> constant;
  std::vector<EmbeddedPointer> embedded;
  /// If set, the program's own sub-buffer at that offset, which an unfused launch is given.
  Memory *part = nullptr;
};

/// A fill has the arguments (target, pattern) and one work-item for each copy of the pattern.
/// A copy has (target, source) and one work-item for each byte.
enum class Operation : std::uint8_t { kernel, fill, copy };

struct Launch {
  Operation operation = Operation::kernel;
  std::shared_ptr<const Kernel> kernel;
  NdRange range;
  std::vector<Argument> arguments;
};

/// Where floating-point operations may be contracted or reassociated.
enum class RelaxedMath : std::uint8_t {
  nowhere, ///< A kernel that was built with fast math runs unfused.
  across_kernels,
  within_kernels, ///< As far as each kernel's own build options allow.
};

/// What the user asserts or allows for a whole batch.
struct FusionOptions {
  bool no_barriers = false;
  RelaxedMath relaxed_math = RelaxedMath::within_kernels;
  /// Another runtime launches the plan. It expects the device's own format, and has no workspace.
  bool exported = false;
};

/// Running the launches one after another, in this order, gives the right results.
struct Batch {
  std::vector<Launch> launches;
  /// Allocations that nobody can read once the batch has run.
  std::vector<const Memory *> dead;
  FusionOptions options;
};

} // namespace kweld
