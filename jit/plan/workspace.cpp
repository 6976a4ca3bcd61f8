#include "jit/plan/workspace.h"

namespace kweld::jit {
namespace {

std::string operation_name(const LaunchShape &launch) {
  if (launch.operation == Operation::kernel)
    return launch.kernel;
  return launch.operation == Operation::fill ? "fill" : "copy";
}

} // namespace

bool reaches(const ArgumentShape &argument, std::uint32_t memory) {
  return (argument.kind == ArgumentKind::pointer && argument.pointer.memory == memory) ||
         llvm::any_of(argument.embedded, [&](auto &each) { return each.pointer.memory == memory; });
}

Refusal Workspace::refusal(Reason reason, std::vector<std::uint32_t> launches,
                           std::optional<std::uint32_t> memory, std::string location,
                           std::string detail) const {
  Refusal refusal{reason, std::move(launches), {}, "", std::move(location), std::move(detail)};
  for (const std::uint32_t launch : refusal.launches) {
    refusal.kernels.push_back(operation_name(request.launches[launch]));
    const Member &member = members[launch];
    const std::vector<ArgumentShape> &arguments = request.launches[launch].arguments;
    for (std::size_t i = arguments.size(); memory && i-- > 0;)
      if (reaches(arguments[i], *memory))
        refusal.buffer = i < member.parameter_names.size() && !member.parameter_names[i].empty()
                             ? member.parameter_names[i]
                             : "argument " + std::to_string(i);
  }
  if (refusal.location.empty())
    refusal.location = members[refusal.launches.back()].location;
  return refusal;
}

} // namespace kweld::jit
