#pragma once

#include "test/random/generate/expressions.h"

#include <optional>

namespace kweld::test {

/// No work-group has more items. The variables L and G are an item's number in its group, and their
/// count.
inline constexpr std::size_t largest_group = 64;

/// Writes statements over private and local memory. Each leaves its results in the scope.
class Statements {
public:
  Statements(Dice &dice, const Limits &limits, Scope scope)
      : expressions(dice, limits, std::move(scope)), dice_(dice), limits_(limits) {}

  /// Makes a variable of the value.
  std::string declare(const Expression &value);
  /// Any statement that stays within the work-item, and ends after a few steps.
  std::string any(int depth);
  /// Passes the value among the items of a work-group. All of them must come here.
  std::string exchange(const Expression &value);
  std::string fresh_name(const std::string &stem) { return stem + std::to_string(names_++); }

  Expressions expressions;
  /// What must stand in the kernel's outermost block.
  std::string local_declarations;
  /// The type of the elements of the argument `scratch`, once an exchange has asked for it.
  std::optional<Type> scratch;

private:
  std::string assignment();
  std::string block(int depth);
  std::string branch(int depth);
  std::string counted_loop(int depth);
  std::string uncounted_loop(int depth);
  std::string multiway_branch(int depth);
  std::string private_array();
  std::string through_pointer();
  std::string jump(int depth);
  std::string local_array(Type type);

  Dice &dice_;
  Limits limits_;
  int names_ = 0;
};

} // namespace kweld::test
