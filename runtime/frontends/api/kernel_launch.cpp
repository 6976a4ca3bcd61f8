#include "runtime/frontends/api/kernel_launch.h"

#include "runtime/execute/built_program.h"
#include "runtime/execute/group_size.h"
#include "runtime/execute/launches.h"
#include "runtime/frontends/api/buffer_state.h"
#include "runtime/frontends/api/errors.h"

#include <algorithm>

namespace kweld::detail {
namespace {

const Parameter *parameter_at(const BuiltKernel &kernel, std::size_t index) {
  const auto &signature = kernel.signature();
  return signature && index < signature->parameters.size() ? &signature->parameters[index]
                                                           : nullptr;
}

[[noreturn]] void reject_argument(const BuiltKernel &kernel, std::size_t index,
                                  const std::string &problem) {
  std::string declared;
  if (const Parameter *parameter = parameter_at(kernel, index))
    declared = " (" + parameter->type_name + " " + parameter->name + ")";
  throw exception(errc::kernel_argument, "argument " + std::to_string(index) + declared + " of " +
                                             kernel.name() + " " + problem);
}

std::string in_words(number_type type) {
  return std::to_string(8 * type.size) +
         (type.kind == number_type::integer ? "-bit integer" : "-bit floating-point number");
}

/// Kinds and sizes are `check_launch`'s to check; it cannot tell an int from a float.
void check_type(const kernel_state &code, std::size_t index, ArgumentKind kind, number_type type) {
  const Parameter *parameter = parameter_at(*code.built, index);
  if (parameter == nullptr || type.kind == number_type::other)
    return;
  if (kind == ArgumentKind::value) {
    const ValueClass wrong =
        type.kind == number_type::integer ? ValueClass::floating : ValueClass::integer;
    // C++ has no half, so its bits travel as an integer.
    if (parameter->kind == ParameterKind::value && parameter->value_class == wrong &&
        type.size != 2)
      reject_argument(*code.built, index, "was given a " + in_words(type));
  } else if (type.size > 1 && index < code.pointees.size()) {
    const number_type wanted = code.pointees[index];
    if (wanted.kind != number_type::other && wanted != type)
      reject_argument(*code.built, index,
                      "was given " + in_words(type) + "s; reinterpret them if that is meant");
  }
}

void prepare_argument(command &work, std::size_t index, Engine &engine) {
  const BuiltKernel &kernel = *work.code->built;
  const GivenArgument &given = work.given[index];
  Argument &argument = work.launch.arguments[index];
  if (!given.is_set)
    reject_argument(kernel, index, "was not set");
  check_type(*work.code, index, argument.kind, given.type);

  if (given.is_constant)
    argument.constant = bytes_to_fix(parameter_at(kernel, index), argument.bytes.size());
  if (given.pointer != nullptr) {
    auto location = engine.addresses().find(given.pointer);
    if (!location)
      reject_argument(kernel, index, "does not point into this device's unified shared memory");
    argument.memory = std::move(location->memory);
    argument.amount = location->offset;
  }
}

bool is_empty(const NdRange &range) { return std::ranges::count(range.global, 0) != 0; }

/// A kernel that can see its groups must see the same ones fused and unfused.
void fix_group_size(const BuiltKernel &kernel, const Device &device, NdRange &range) {
  const auto &signature = kernel.signature();
  if (range.has_local() || is_empty(range) || !signature)
    return;
  if (signature->required_group)
    range.local = *signature->required_group;
  else if (signature->uses_groups)
    range.local = choose_dividing_group(device, checked(kernel.driver_kernel())->limits(), range);
}

} // namespace

void prepare_kernel(command &work, Stream &stream) {
  const BuiltKernel &kernel = *work.code->built;
  if (work.code->device != &stream.owner())
    throw exception(errc::invalid, kernel.name() + " was built for another device");
  Engine &engine = stream.commands().engine();
  work.launch.operation = Operation::kernel;
  work.launch.kernel = work.code->built;
  for (std::size_t i = 0; i < work.given.size(); ++i)
    prepare_argument(work, i, engine);
  fix_group_size(kernel, engine.device(), work.launch.range);
  if (stream.fusion() == 0)
    checked(kernel.driver_kernel());
}

bool complete_kernel(command &work, const Device &device) {
  for (std::size_t i = 0; i < work.given.size(); ++i)
    if (const buffer_state *storage = work.given[i].storage)
      work.launch.arguments[i].memory = storage->allocation();

  const bool has_items = !is_empty(work.launch.range);
  if (const Result<> verdict = check_launch(work.launch, device); !verdict) {
    if (verdict.error().kind != ErrorKind::invalid_argument)
      raise(verdict.error());
    if (has_items)
      throw exception(errc::nd_range, verdict.error().message);
  }
  return has_items;
}

} // namespace kweld::detail
