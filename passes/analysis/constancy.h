#pragma once

#include <llvm/ADT/DenseMap.h>

#include <cstdint>

namespace llvm {
class Function;
class Value;
} // namespace llvm

namespace kweld::passes {

/// When a driver that compiles one kernel can know a value, earliest first.
enum class Known : std::uint8_t { from_source, with_group_size, at_run_time };

class Constancy {
public:
  explicit Constancy(llvm::Function &kernel);

  [[nodiscard]] Known of(const llvm::Value *value) const;

private:
  llvm::DenseMap<const llvm::Value *, Known> known_;
};

} // namespace kweld::passes
