#include "runtime/execute/launches.h"

#include "runtime/execute/built_program.h"
#include "runtime/execute/group_size.h"

#include <bit>

namespace kweld {
namespace {

constexpr std::size_t max_fill_pattern_bytes = 128;

Argument pointer_into(std::shared_ptr<Memory> memory, std::uint64_t offset) {
  return {.kind = ArgumentKind::pointer, .memory = std::move(memory), .amount = offset};
}

std::string text_of_argument(const Argument &argument) {
  if (argument.kind == ArgumentKind::value)
    return "a value of " + std::to_string(argument.bytes.size()) + " bytes";
  return argument.kind == ArgumentKind::local ? "local memory" : "a pointer";
}

bool suits(const Argument &argument, const Parameter &parameter) {
  switch (parameter.kind) {
  case ParameterKind::global_pointer:
    return argument.kind == ArgumentKind::pointer || argument.kind == ArgumentKind::null_pointer;
  case ParameterKind::local_pointer:
    return argument.kind == ArgumentKind::local;
  case ParameterKind::value:
    return argument.kind == ArgumentKind::value &&
           (parameter.size == 0 || parameter.size == argument.bytes.size());
  default:
    return false;
  }
}

Result<> check_against(const KernelSignature &signature, const std::vector<Argument> &arguments) {
  if (arguments.size() != signature.parameters.size())
    return fail(ErrorKind::kernel_argument,
                "it takes " + std::to_string(signature.parameters.size()) + " arguments, not " +
                    std::to_string(arguments.size()));
  for (std::size_t i = 0; i < arguments.size(); ++i)
    if (const Parameter &parameter = signature.parameters[i]; !suits(arguments[i], parameter))
      return fail(ErrorKind::kernel_argument, "argument " + std::to_string(i) + " is " +
                                                  text_of_argument(arguments[i]) +
                                                  ", but the parameter is '" + parameter.type_name +
                                                  " " + parameter.name + "'");
  return {};
}

Result<> check_memory_arguments(const std::vector<Argument> &arguments, const Device &device) {
  std::uint64_t left = device.local_memory_bytes;
  for (const Argument &argument : arguments) {
    if (argument.kind == ArgumentKind::pointer)
      KWELD_TRY(check_bounds(*argument.memory, argument.amount, 0));
    if (argument.kind != ArgumentKind::local)
      continue;
    if (argument.amount == 0 || argument.amount > left)
      return fail(ErrorKind::invalid_argument, "its local memory must be between 1 and " +
                                                   std::to_string(device.local_memory_bytes) +
                                                   " bytes in all");
    left -= argument.amount;
  }
  return {};
}

Result<> check_group(const NdRange &range, const std::optional<Extent> &required,
                     const Device &device) {
  if (!range.has_local() && !required)
    return {};
  const Extent &group = range.has_local() ? range.local : *required;
  const auto reject = [&](const std::string &why) {
    return fail(ErrorKind::invalid_argument,
                "the work-group size " + text_of_extent(group, range.dimensions) + " " + why);
  };
  if (required && group != *required)
    return reject("is not the required " + text_of_extent(*required, 3));
  if (!group_fits(device, {.max_group_size = device.max_group_size}, group))
    return reject("is past the device's limits of " + std::to_string(device.max_group_size) +
                  " work-items and " + text_of_extent(device.max_group_extent, 3));
  for (std::size_t d = 0; d < group.size(); ++d)
    if (range.global[d] % group[d] != 0)
      return reject("does not divide the global size " +
                    text_of_extent(range.global, range.dimensions));
  return {};
}

Result<> check_kernel_launch(const Launch &launch, const Device &device) {
  static constexpr std::optional<Extent> any_group;
  const auto &signature = built_kernel_of(launch).signature();
  if (signature)
    KWELD_TRY(check_against(*signature, launch.arguments));
  KWELD_TRY(check_memory_arguments(launch.arguments, device));
  return check_group(launch.range, signature ? signature->required_group : any_group, device);
}

Result<> check_fill(const Argument &target, std::size_t pattern_size, std::uint64_t copies) {
  if (!std::has_single_bit(pattern_size) || pattern_size > max_fill_pattern_bytes ||
      target.amount % pattern_size != 0)
    return fail(ErrorKind::invalid_argument, "the size of a fill's pattern must be a power of two "
                                             "up to 128 bytes, and divide its offset");
  return check_bounds(*target.memory, target.amount, copies * pattern_size);
}

Result<> check_copy(const Argument &target, const Argument &source, std::uint64_t size) {
  KWELD_TRY(check_bounds(*target.memory, target.amount, size));
  KWELD_TRY(check_bounds(*source.memory, source.amount, size));
  if (target.memory == source.memory && target.amount < source.amount + size &&
      source.amount < target.amount + size)
    return fail(ErrorKind::invalid_argument, "a copy's source and target overlap");
  return {};
}

} // namespace

Launch fill_launch(std::shared_ptr<Memory> target, std::uint64_t offset, std::uint64_t size,
                   std::string_view pattern) {
  Launch launch{.operation = Operation::fill};
  launch.range.global[0] = pattern.empty() ? 0 : size / pattern.size();
  launch.arguments.push_back(pointer_into(std::move(target), offset));
  launch.arguments.push_back({.kind = ArgumentKind::value, .bytes = std::string(pattern)});
  return launch;
}

Launch copy_launch(std::shared_ptr<Memory> target, std::uint64_t target_offset,
                   std::shared_ptr<Memory> source, std::uint64_t source_offset,
                   std::uint64_t size) {
  Launch launch{.operation = Operation::copy};
  launch.range.global[0] = size;
  launch.arguments.push_back(pointer_into(std::move(target), target_offset));
  launch.arguments.push_back(pointer_into(std::move(source), source_offset));
  return launch;
}

Result<> check_launch(const Launch &launch, const Device &device) {
  const auto &arguments = launch.arguments;
  if (launch.operation == Operation::fill)
    return check_fill(arguments[0], arguments[1].bytes.size(), launch.range.global[0]);
  if (launch.operation == Operation::copy)
    return check_copy(arguments[0], arguments[1], launch.range.global[0]);
  Result<> checked = check_kernel_launch(launch, device);
  if (!checked)
    checked.error().message.insert(0, "kernel " + launch.kernel->name() + ": ");
  return checked;
}

} // namespace kweld
