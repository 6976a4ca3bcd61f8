#pragma once

#include "runtime/model/plan.h"

#include <map>

namespace kweld::c_api {

/// Writes a plan's formulas in terms of the caller's launches, as in `launch[0].global[0] <= 64`.
class FormulaText {
public:
  FormulaText(const Request &request, std::span<const FormulaNode> formulas);

  /// Long parts that it has not met before get a name, and join `definitions`.
  std::string of(Formula formula);
  std::string of(const ArgumentSource &source);

  /// Each uses only the names before it.
  [[nodiscard]] const std::vector<std::string> &definitions() const { return definitions_; }

private:
  struct Field {
    std::string name;
    std::uint32_t size = 0;
    bool is_argument = false;
  };

  void name_fields(const LaunchShape &launch, const std::string &name);
  void name_pointer(const PointerShape &pointer, const std::string &name);
  [[nodiscard]] std::string bytes_at(std::uint32_t position, std::uint32_t size, bool load) const;
  std::string spell(const FormulaNode &node);
  const std::string &operand(Formula formula);

  const Request &request_;
  std::span<const FormulaNode> formulas_;
  /// By their positions in the values.
  std::map<std::uint32_t, Field> fields_;
  std::vector<std::string> memories_;
  std::vector<std::string> texts_;
  std::vector<std::string> definitions_;
};

} // namespace kweld::c_api
