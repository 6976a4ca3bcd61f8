#include "jit/targets/spirv/translator.h"

#include <sstream>

namespace llvm {
// The translator's package has no headers.
__attribute__((visibility("default"))) bool writeSpirv(Module *, std::ostream &, std::string &);
} // namespace llvm

namespace kweld::jit {

Result<std::string> write_spirv([[maybe_unused]] llvm::Module &module) {
  std::string why = "this build of kweld-jit has no SPIR-V translator";
#if KWELD_HAVE_SPIRV_TRANSLATOR
  if (std::ostringstream out; llvm::writeSpirv(&module, out, why))
    return std::move(out).str();
#endif
  return fail(ErrorKind::unsupported, "cannot write SPIR-V: " + why);
}

} // namespace kweld::jit
