#include "jit/emit/emit.h"

#include "support/assert.h"

#include <llvm/IR/Verifier.h>

namespace kweld::jit {

tl::expected<FusedKernel, Cut> emit(ScheduledKernel scheduled, const Launches &launches,
                                    const Graph &graph, const Target &target) {
  std::string problems;
  if (llvm::raw_string_ostream out(problems); llvm::verifyModule(*scheduled.module, &out))
    return cut_among(launches, Reason::compiler_failure, problems, graph);
  Result<DeviceCode> code = target.emit(*scheduled.module);
  if (!code) {
    const bool unresolved = code.error().kind == ErrorKind::unsupported;
    return cut_among(launches, unresolved ? Reason::unresolved_call : Reason::compiler_failure,
                     code.error().message, graph);
  }
  ensure(code->format == target.device.written_format() && !code->bytes.empty(),
         "the code is what the device takes");
  scheduled.kernel.code = *std::move(code);
  return std::move(scheduled.kernel);
}

} // namespace kweld::jit
