#pragma once

#include "runtime/model/device.h"
#include "runtime/model/launch.h"
#include "support/digest.h"
#include "support/result.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kweld {

/// The most launches that one request may hold. The engine splits longer batches.
inline constexpr std::size_t max_request_launches = 256;

/// Every size, offset and scalar of a batch, packed. A request names them by position, so they
/// change from one launch to the next without changing the key.
using Values = std::string;

struct PointerShape {
  std::uint32_t memory = 0;
  /// Where its 8-byte offset is; absent when it points at the allocation's start.
  std::optional<std::uint32_t> offset_at;
  bool operator==(const PointerShape &) const = default;
};

struct EmbeddedShape {
  std::uint32_t position = 0;
  PointerShape pointer;
  bool operator==(const EmbeddedShape &) const = default;
};

struct ArgumentShape {
  ArgumentKind kind = ArgumentKind::value;
  Promotion promotion = Promotion::none;
  PointerShape pointer;
  /// Where a value's bytes are, a sampler's state, which is fixed, or the 8-byte size of local
  /// memory.
  ByteRange value;
  std::vector<EmbeddedShape> embedded;
};

struct LaunchShape {
  Operation operation = Operation::kernel;
  std::uint32_t program = 0;
  std::string kernel;
  std::uint8_t dimensions = 1;
  /// Where one 8-byte number for each dimension is.
  std::uint32_t global_at = 0;
  std::optional<std::uint32_t> offset_at;
  std::optional<std::uint32_t> local_at;
  std::vector<ArgumentShape> arguments;
};

struct MemoryShape {
  std::uint32_t size_at = 0;
  bool dead = false;
  bool operator==(const MemoryShape &) const = default;
};

struct ImageShape {
  std::uint32_t memory = 0;
  ImageFormat format;
  /// Where three 4-byte sizes are.
  std::uint32_t extent_at = 0;
  bool operator==(const ImageShape &) const = default;
};

/// Values that the plan may take as fixed.
struct FixedValue {
  std::uint32_t position = 0;
  std::string bytes;
  bool operator==(const FixedValue &) const = default;
};

/// A batch with everything accidental taken out. Its encoding, whole, is the cache key.
struct Request {
  Digest device;
  Digest compiler;
  FusionOptions options;
  /// Programs and memories are numbered by first use.
  std::vector<Digest> programs;
  std::vector<MemoryShape> memories;
  std::vector<LaunchShape> launches;
  std::vector<FixedValue> constants;
  std::uint32_t values_size = 0;
  /// The memories that are images.
  std::vector<ImageShape> images;

  /// Null if the memory is none.
  [[nodiscard]] const ImageShape *image(std::uint32_t memory) const;
};

/// A request, and what it left out. The pointers live as long as the batch.
struct BoundRequest {
  Request request;
  Values values;
  std::vector<Memory *> memories;
  std::vector<const Program *> programs;
};

/// Matches the batch against the request in `bound`, and binds its values and memories. Where they
/// do not match, it rewrites the request and returns false.
bool describe(const Batch &batch, const Digest &device, const Digest &compiler,
              BoundRequest &bound);

/// What the compiler is sent. `sample` steers its choices, and each choice becomes a guard, so one
/// request may have several plans: `variant` numbers them.
struct FusionJob {
  Request request;
  std::uint32_t variant = 0;
  Values sample;
  Device device;
  std::vector<Program> programs;
  /// Asks for the IR before and after, in the plan.
  bool keep_ir = false;
};

/// The most plans that are compiled for one request.
inline constexpr std::uint32_t max_plan_variants = 6;

Digest digest_of(const Device &device);
Digest plan_key(const Request &request, std::uint32_t variant);

/// Checks that every number in a decoded job points at something.
Result<> check_job(const FusionJob &job);

} // namespace kweld
