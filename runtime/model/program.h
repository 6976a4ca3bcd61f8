#pragma once

#include "support/digest.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kweld {

enum class Language : std::uint8_t { opencl_c, spirv };

/// A path that the preprocessor tried. One that was absent counts too: it could shadow another.
struct IncludedFile {
  std::string path;
  std::optional<std::string> content;
};

struct SpecializationConstant {
  std::uint32_t id = 0;
  std::string bytes;
};

struct TranslationUnit {
  Language language = Language::opencl_c;
  std::string code;
  std::string options;
  /// Headers given by name, as to clCompileProgram.
  std::vector<IncludedFile> headers;
  /// The files as they were when the program was built. Fusing reads these, never the disk.
  std::vector<IncludedFile> includes;
  std::vector<SpecializationConstant> specializations;
};

/// What a user built: one translation unit, or several that were linked.
struct Program {
  std::vector<TranslationUnit> units;
  std::string link_options;
};

struct ByteRange {
  std::uint32_t position = 0;
  std::uint32_t size = 0;
  bool operator==(const ByteRange &) const = default;
};

enum class ParameterKind : std::uint8_t { global_pointer, local_pointer, value, opaque };
enum class ValueClass : std::uint8_t { integer, floating, aggregate };

struct Parameter {
  std::string name;
  std::string type_name;
  ParameterKind kind = ParameterKind::value;
  /// Of a value, or of a vector's elements.
  ValueClass value_class = ValueClass::aggregate;
  /// Of a value, in bytes; 0 when unknown.
  std::uint32_t size = 0;
  /// The bytes of a value that are not padding.
  std::vector<ByteRange> significant;
};

struct KernelSignature {
  std::string name;
  std::vector<Parameter> parameters;
  std::optional<std::array<std::uint64_t, 3>> required_group;
  /// Whether it has a barrier, local memory or a query about groups.
  bool uses_groups = false;
};

/// What the compiler's front end found in a program.
struct Inspection {
  std::vector<KernelSignature> kernels;
  /// For each translation unit, what belongs in its `includes`.
  std::vector<std::vector<IncludedFile>> includes;
  /// The errors in the functions that it left out. Only a driver can tell if they are the
  /// program's.
  std::string unread;
};

/// The bytes of a value that make a constant: padding holds anything, and must not make it look
/// new. `parameter` may be null.
std::vector<ByteRange> bytes_to_fix(const Parameter *parameter, std::size_t size);

/// From a module's header: 14 is SPIR-V 1.4. Absent if it is no SPIR-V.
std::optional<std::uint32_t> spirv_version(std::string_view bytes);

/// The program's identity: a digest of all its content.
Digest digest_of(const Program &program);

} // namespace kweld
