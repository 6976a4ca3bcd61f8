#include "jit/emit/emit.h"

#include "support/assert.h"

#include <llvm/IR/Verifier.h>

namespace kweld::jit {

tl::expected<FusedKernel, Cut> emit(ScheduledKernel scheduled, const Launches &launches,
                                    const Graph &graph, const Context &context, Plan &plan) {
  const Target &target = *context.target;
  std::string problems;
  if (llvm::raw_string_ostream out(problems); llvm::verifyModule(*scheduled.module, &out))
    return cut_among(launches, Reason::compiler_failure, problems, graph);
  Result<DeviceCode> code = target.emit(*scheduled.module);
  if (!code) {
    const bool unresolved = code.error().kind == ErrorKind::unsupported;
    return cut_among(launches, unresolved ? Reason::unresolved_call : Reason::compiler_failure,
                     code.error().message, graph);
  }
  ensure(!code->bytes.empty() &&
             (code->format == target.device.written_format() ||
              (code->format == CodeFormat::opencl_c && !target.device.chosen_format)),
         "the code is what the device takes");
  if (context.keep_ir)
    scheduled.kernel.dumps.push_back(
        {std::array{"spv", "ptx", "", "cl"}[static_cast<int>(code->format)], code->bytes});
  for (const ByteRange &range : scheduled.worth_specializing)
    if (!llvm::is_contained(plan.worth_specializing, range))
      plan.worth_specializing.push_back(range);
  scheduled.kernel.code = *std::move(code);
  return std::move(scheduled.kernel);
}

} // namespace kweld::jit
