#pragma once

#include "test/random/generate/expressions.h"
#include "test/random/generate/patterns.h"

#include <optional>

namespace kweld::test {

/// How values lie in a memory.
struct Element {
  enum class Form : std::uint8_t {
    plain,
    /// Through `vloadN` and `vstoreN`.
    packed,
    /// Floating-point values behind a pointer to integers.
    punned,
    /// Through `vload_half` and `vstore_half`.
    half,
    /// The theme's struct.
    record,
  };

  Type type;
  Form form = Form::plain;

  [[nodiscard]] Content content() const;
  bool operator==(const Element &) const = default;
};

/// What the kernels of a library mostly agree on, so that they fit together.
struct Theme {
  Limits limits;
  Element element;
  std::size_t dimensions = 1;
  /// Beside the element's own index, and how many pointers in a hundred have it.
  const Pattern *pattern = nullptr;
  std::size_t pattern_share = 0;
  std::size_t k = 2;
  /// How many choices in a hundred leave the theme.
  std::size_t oddity = 10;
  /// How many kernels in a hundred use their work-groups, and the size that some of them require.
  std::size_t group_share = 0;
  std::size_t required_group = 8;
  /// In memories, and passed by value.
  Record record;
  Record parameters;

  [[nodiscard]] std::size_t size_of(Element of) const;
  [[nodiscard]] std::size_t alignment_of(Element of) const;
};

struct Pointer {
  enum class Role : std::uint8_t { input, constant_input, output, update, atomic };

  Role role;
  Element element;
  const Pattern *pattern;
  const char *form;
  std::size_t k;

  [[nodiscard]] bool writes() const { return role >= Role::output; }
};

struct Parameter {
  enum class Kind : std::uint8_t {
    pointer,
    stride,
    base,
    /// Those of the `Domain`.
    n,
    w,
    h,
    rows,
    m,
    /// Any value of its type, or of the theme's struct.
    data,
    record,
    scratch
  };

  Kind kind;
  Type type;
  std::size_t pointer = 0;
};

/// A kernel's text, and all that the host must know to launch it safely. No item touches what
/// another writes, unless atomically or behind a barrier, provided that each written pointer is
/// apart from the others or `may_alias` them.
struct Kernel {
  /// A fill or a copy has only pointers.
  Command::Kind kind = Command::Kind::kernel;
  std::size_t source = 0;
  std::string name;
  std::string text;

  const Traversal *traversal = nullptr;
  std::size_t k = 1;
  /// What the domain's `reach` may be.
  std::size_t max_reach = 0;
  bool uses_groups = false;
  bool requires_group = false;
  bool is_restricted = false;
  bool has_barrier = false;
  /// The written ones come first.
  std::vector<Pointer> pointers;
  std::vector<Parameter> parameters;

  /// Whether the two may be the very same elements.
  [[nodiscard]] bool may_alias(const Pointer &written, const Pointer &read) const;
};

/// Chance alone would seldom give the kernels that some kinds of fusion look for.
enum class Archetype : std::uint8_t {
  any,
  /// Each item has its own element of every pointer, and there is no loop.
  map,
  /// A map, but for its first input, of which it reads other items' elements.
  gatherer,
};

/// `scope` has the program's functions, tables and macros.
Kernel generate_kernel(Dice &dice, const Theme &theme, Archetype archetype, Scope scope,
                       const std::string &name);

Element random_element(Dice &dice, const Limits &limits);

} // namespace kweld::test
