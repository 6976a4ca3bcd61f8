#include "passes/passes.h"

#include "passes/vocabulary.h"

#include <map>

namespace kweld::passes {

using namespace llvm;

namespace {

using FixedNumbers = std::map<std::int64_t, std::int64_t>;

std::optional<std::uint64_t> fixed_bits(const FixedNumbers &bytes, std::int64_t position,
                                        unsigned size) {
  std::uint64_t bits = 0;
  for (unsigned i = 0; i < size; ++i) {
    const auto byte = bytes.find(position + i);
    if (byte == bytes.end())
      return std::nullopt;
    bits |= static_cast<std::uint64_t>(byte->second) << (8 * i);
  }
  return bits;
}

} // namespace

void propagate_constants(Function &function) {
  FixedNumbers bytes;
  FixedNumbers formulas;
  for (const auto &[name, numbers] : take(function, "kweld.constants"))
    for (std::size_t i = 1; i < numbers.size(); ++i)
      (name == "bytes" ? bytes : formulas)[numbers[0] + i - 1] = numbers[i];
  if (bytes.empty() && formulas.empty())
    return;

  for (CallInst *call : uses_of(function, Symbol::value))
    if (const auto bits =
            fixed_bits(bytes, symbol_of(call)->index, call->getType()->getIntegerBitWidth() / 8))
      replace_and_erase(call, ConstantInt::get(call->getType(), *bits));
  for (CallInst *call : uses_of(function, Symbol::formula))
    if (const auto number = formulas.find(symbol_of(call)->index); number != formulas.end())
      replace_and_erase(call, ConstantInt::getSigned(call->getType(), number->second));
}

} // namespace kweld::passes
