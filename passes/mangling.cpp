#include "passes/mangling.h"

#include <llvm/ADT/Twine.h>

namespace kweld::passes {
namespace {

bool consume_counted(llvm::StringRef &text, llvm::StringRef &name) {
  std::size_t length = 0;
  if (text.consumeInteger(10, length) || length > text.size())
    return false;
  name = text.take_front(length);
  text = text.drop_front(length);
  return true;
}

} // namespace

std::optional<BuiltinName> demangle_builtin(llvm::StringRef mangled) {
  BuiltinName builtin;
  if (!mangled.consume_front("_Z") || !consume_counted(mangled, builtin.name))
    return std::nullopt;
  builtin.parameters = mangled;
  llvm::StringRef qualifier;
  while (mangled.consume_front("P") || mangled.consume_front("V") || mangled.consume_front("K") ||
         (mangled.consume_front("U") && consume_counted(mangled, qualifier))) {
  }
  if (mangled.consume_front("Dv") &&
      (mangled.consumeInteger(10, builtin.lanes) || !mangled.consume_front("_")))
    return std::nullopt;
  if (mangled.starts_with("Dh"))
    builtin.type = 'H';
  else if (!mangled.empty())
    builtin.type = mangled.front() == 'a' ? 'c' : mangled.front();
  return builtin;
}

std::string mangle_builtin(llvm::StringRef name, llvm::StringRef parameters) {
  return ("_Z" + llvm::Twine(name.size()) + name + parameters).str();
}

} // namespace kweld::passes
