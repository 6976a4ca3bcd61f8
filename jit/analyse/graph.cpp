#include "jit/analyse/graph.h"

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

Refusal Graph::refusal(Reason reason, Launches refused, std::optional<std::uint32_t> memory,
                       std::string location, std::string detail) const {
  Refusal refusal{reason, std::move(refused), {}, "", std::move(location), std::move(detail)};
  for (const std::uint32_t launch : refusal.launches) {
    refusal.kernels.push_back(operation_name(request.launches[launch]));
    const std::vector<std::string> &names = launches[launch].parameter_names;
    const std::vector<ArgumentShape> &arguments = request.launches[launch].arguments;
    for (std::size_t i = arguments.size(); memory && i-- > 0;)
      if (reaches(arguments[i], *memory))
        refusal.buffer =
            i < names.size() && !names[i].empty() ? names[i] : "argument " + std::to_string(i);
  }
  if (refusal.location.empty())
    refusal.location = launches[refusal.launches.back()].location;
  return refusal;
}

Refusal Graph::refusal_of_memory(Reason reason, std::uint32_t memory) const {
  Launches users = users_of(memory);
  if (users.size() > 2)
    users = {users.front(), users.back()};
  return refusal(reason, std::move(users), memory);
}

Launches Graph::users_of(std::uint32_t memory) const {
  Launches users;
  for (const auto &[number, launch] : llvm::enumerate(request.launches))
    if (llvm::any_of(launch.arguments, [&](const auto &each) { return reaches(each, memory); }))
      users.push_back(number);
  return users;
}

std::vector<const Stage *> stages_of(const Nodes &nodes) {
  std::vector<const Stage *> stages;
  for (const Node *node : nodes)
    stages.push_back(&node->stage);
  return stages;
}

} // namespace kweld::jit
