// What a random test runs, as plain values. Nothing here knows how it was generated.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace kweld::test {

using Bytes = std::vector<unsigned char>;
/// The fastest dimension comes first.
using Triple = std::array<std::size_t, 3>;

/// The texts may have the marks of choices.h.
struct Source {
  std::string options;
  std::string prelude;
  std::map<std::string, std::string> kernels;

  [[nodiscard]] std::string text() const;
  auto operator<=>(const Source &) const = default;
};

/// Nobody promises the bits of a NaN, so a memory that is read as floating-point numbers only ever
/// holds such numbers, no larger than `largest_stored`.
enum class Content : std::uint8_t { bits, halves, floats, doubles };
inline constexpr double largest_stored = 2;

/// A released memory is made anew in each iteration, and released at its end.
enum class Lifetime : std::uint8_t { live, released, promoted_private, promoted_local };

struct Memory {
  std::size_t size = 16;
  Content content = Content::bits;
  Lifetime lifetime = Lifetime::live;
  /// Where the host has it.
  bool is_usm = false;
  std::uint64_t seed = 0;

  [[nodiscard]] Bytes initial_bytes() const;
};

struct Argument {
  /// A constant is a value that the API is asked to compile in.
  enum class Kind : std::uint8_t { pointer, local, value, constant };

  Kind kind = Kind::value;
  std::size_t memory = 0;
  /// In bytes. A command stays within `size` of the offset.
  std::size_t offset = 0;
  std::size_t size = 0;
  Bytes bytes;
};

struct Range {
  std::size_t dimensions = 1;
  Triple global{1, 1, 1};
  Triple offset{};
  /// All zero if it is left open.
  Triple local{};
};

struct Command {
  /// A fill takes a pointer and a value. A copy takes its target and then its source.
  enum class Kind : std::uint8_t { kernel, fill, copy };

  Kind kind = Kind::kernel;
  std::size_t source = 0;
  std::string kernel;
  Range range;
  std::vector<Argument> arguments;
};

/// What is issued between two waits, and compared.
struct Sequence {
  std::vector<Memory> memories;
  std::vector<Command> commands;
  std::size_t iterations = 1;
  bool no_barriers = false;
};

/// The sequences have the same commands and memories, and differ in sizes, offsets and scalars.
/// So the later ones meet the plans of the earlier ones, which is what tests the guards.
struct Loop {
  std::vector<Source> sources;
  std::vector<Sequence> sequences;
};

inline constexpr std::size_t sequences_per_loop = 6;

/// What a loop may ask of the device and of the interface that runs it.
struct Limits {
  bool has_double = true;
  /// Of a sub-buffer's start.
  std::size_t alignment = 1;
  /// Oclgrind's check for uninitialized values crashes on shuffles that leave a lane undefined,
  /// fails on built-ins that store to private memory, and forgets a buffer's state at a fill or a
  /// copy. So it gets no vectors, and none of those.
  bool is_for_uninitialized_check = false;
  std::size_t sequences = sequences_per_loop;
};

/// Without the programs, kernels and memories that no command uses.
Loop trimmed(Loop loop);

std::string to_text(const Loop &loop);
/// Throws `std::runtime_error` on anything that `to_text` would not write.
Loop parse_loop(const std::string &text);

} // namespace kweld::test
