#pragma once

#include "test/random/generate/kernel.h"
#include "test/random/generate/statements.h"

namespace kweld::test {

/// Writes the loads and stores of one kernel. Its pointers are named a0, a1 and so on.
class Accesses {
public:
  /// `indices` has the texts that a pattern calls i, x, r and I.
  Accesses(Dice &dice, const Theme &theme, const Kernel &kernel, Statements &statements,
           std::map<char, std::string> indices)
      : dice_(dice), theme_(theme), kernel_(kernel), statements_(statements),
        expressions_(statements.expressions), indices_(std::move(indices)) {}

  [[nodiscard]] std::string declaration(std::size_t pointer) const;
  /// Leaves one new variable in the scope.
  std::string load(std::size_t pointer);
  /// The value depends on all of `parts`.
  std::string store(std::size_t pointer, const std::vector<Expression> &parts);

private:
  std::string index(std::size_t pointer);
  Expression read(std::size_t pointer, const std::string &index);
  Expression read_unaligned(std::size_t pointer, const std::string &index);
  std::string write(std::size_t pointer, const std::string &index, std::vector<Expression> parts);
  std::string for_each_tap(std::size_t pointer, const std::string &body);

  Dice &dice_;
  const Theme &theme_;
  const Kernel &kernel_;
  Statements &statements_;
  Expressions &expressions_;
  std::map<char, std::string> indices_;
};

} // namespace kweld::test
