#include "runtime/backends/opencl/kernel.h"

#include "runtime/backends/opencl/memory.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace kweld::opencl {
namespace {

KernelLimits query_limits(const ClContext &context, cl_kernel kernel) {
  const auto info = context.cl.clGetKernelWorkGroupInfo;
  cl_device_id device = context.device_id;
  KernelLimits limits;
  limits.max_group_size = std::max<std::size_t>(
      1, query_value<std::size_t>(info, kernel, device, CL_KERNEL_WORK_GROUP_SIZE));
  limits.group_multiple = std::max<std::size_t>(
      1,
      query_value<std::size_t>(info, kernel, device, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
  limits.local_memory_bytes = query_value<cl_ulong>(info, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE);
  limits.private_memory_bytes =
      query_value<cl_ulong>(info, kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE);
  const auto required =
      query_value<Extent>(info, kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  if (required[0] != 0)
    limits.required_group = required;
  return limits;
}

/// Fills in the class and size of a built-in scalar or vector type, such as "float4".
void describe_value(Parameter &parameter) {
  struct Scalar {
    std::string_view name;
    std::uint32_t size;
    ValueClass value_class = ValueClass::integer;
  };
  static constexpr std::array<Scalar, 7> scalars{{{"char", 1},
                                                  {"short", 2},
                                                  {"int", 4},
                                                  {"long", 8},
                                                  {"half", 2, ValueClass::floating},
                                                  {"float", 4, ValueClass::floating},
                                                  {"double", 8, ValueClass::floating}}};
  std::string_view type = parameter.type_name;
  if (type.starts_with('u'))
    type.remove_prefix(1);
  const auto scalar = std::ranges::find_if(
      scalars, [&](const Scalar &each) { return type.starts_with(each.name); });
  if (scalar == scalars.end())
    return;
  type.remove_prefix(scalar->name.size());
  std::uint32_t lanes = 1;
  if (std::from_chars(type.begin(), type.end(), lanes).ptr != type.end())
    return;
  parameter.value_class = scalar->value_class;
  parameter.size = scalar->size * (lanes == 3 ? 4 : lanes);
  parameter.significant = {{0, scalar->size * lanes}};
}

bool is_svm(const DriverArgument &argument) {
  const ClPointer *pointer =
      argument.kind == ArgumentKind::pointer ? as_pointer(*argument.memory) : nullptr;
  return pointer && pointer->api() == PointerApi::svm;
}

} // namespace

ClKernel::ClKernel(ClContextPtr context, KernelHandle handle)
    : context_(std::move(context)), handle_(std::move(handle)),
      limits_(query_limits(*context_, native())),
      slots_(query_value<cl_uint>(context_->cl.clGetKernelInfo, native(), CL_KERNEL_NUM_ARGS)) {}

std::string ClKernel::name() const {
  return query_text(context_->cl.clGetKernelInfo, native(), CL_KERNEL_FUNCTION_NAME);
}

std::optional<Parameter> ClKernel::parameter(cl_uint index) const {
  const auto info = context_->cl.clGetKernelArgInfo;
  const auto space = query_value<cl_uint>(info, native(), index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  if (space == 0)
    return std::nullopt;
  Parameter parameter;
  parameter.name = query_text(info, native(), index, CL_KERNEL_ARG_NAME);
  parameter.type_name = query_text(info, native(), index, CL_KERNEL_ARG_TYPE_NAME);
  const auto access = query_value<cl_uint>(info, native(), index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
  const bool is_image_or_pipe = access != 0 && access != CL_KERNEL_ARG_ACCESS_NONE;
  if (is_image_or_pipe || parameter.type_name == "sampler_t" || parameter.type_name == "queue_t")
    parameter.kind = ParameterKind::opaque;
  else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
    parameter.kind = ParameterKind::local_pointer;
  else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
    parameter.kind = ParameterKind::global_pointer;
  else
    describe_value(parameter);
  return parameter;
}

std::optional<KernelSignature> ClKernel::signature() const {
  // The driver does not say whether a kernel uses groups, so assume that it does.
  KernelSignature signature{name(), {}, limits_.required_group, true};
  for (cl_uint index = 0; index < slots_.size(); ++index) {
    auto described = parameter(index);
    if (!described)
      return std::nullopt;
    signature.parameters.push_back(*std::move(described));
  }
  return signature;
}

bool ClKernel::Slot::holds(const DriverArgument &argument) const {
  if (!known || kind != argument.kind || amount != argument.amount)
    return false;
  if (kind == ArgumentKind::pointer)
    return serial == argument.memory->serial();
  return bytes == argument.bytes;
}

/// NVIDIA's driver rejects a launch in which a buffer or null has replaced a pointer to shared
/// virtual memory, so such a launch gets a new kernel object.
Result<> ClKernel::renew_if_svm_lingers(std::span<const DriverArgument> arguments) {
  const auto suits = [](const Slot &slot, const DriverArgument &argument) {
    return !slot.is_svm || is_svm(argument);
  };
  if (std::ranges::equal(slots_, arguments, suits))
    return {};
  const Dispatch &cl = context_->cl;
  auto *program = query_value<cl_program>(cl.clGetKernelInfo, native(), CL_KERNEL_PROGRAM);
  cl_int status = CL_SUCCESS;
  KernelHandle renewed(cl, cl.clCreateKernel(program, name().c_str(), &status));
  KWELD_TRY(check(status, "clCreateKernel"));
  launched_ = std::move(renewed);
  for (Slot &slot : slots_)
    slot = {};
  pointer_generation_ = 0;
  return {};
}

Result<> ClKernel::set_arguments(std::span<const DriverArgument> arguments) {
  if (arguments.size() != slots_.size())
    return fail(ErrorKind::kernel_argument,
                "kernel " + name() + " takes " + std::to_string(slots_.size()) +
                    " arguments, not " + std::to_string(arguments.size()),
                CL_INVALID_KERNEL_ARGS);
  KWELD_TRY(renew_if_svm_lingers(arguments));
  for (cl_uint index = 0; index < slots_.size(); ++index)
    if (!slots_[index].holds(arguments[index]))
      KWELD_TRY(set_argument(index, arguments[index]));

  if (const auto now = context_->pointer_generation();
      reaches_any_memory_ && now != pointer_generation_) {
    context_->allow_indirect_access(launched_.get());
    pointer_generation_ = now;
  }
  return {};
}

Result<> ClKernel::set_argument(cl_uint index, const DriverArgument &argument) {
  const auto set = context_->cl.clSetKernelArg;
  Slot &slot = slots_[index];
  slot.known = false;
  slot.is_svm = is_svm(argument);
  cl_int status = CL_SUCCESS;
  if (argument.kind == ArgumentKind::pointer) {
    KWELD_ASSIGN(status, set_pointer(index, *argument.memory, argument.amount));
    slot.serial = argument.memory->serial();
  } else if (argument.kind == ArgumentKind::value) {
    status = set(launched_.get(), index, argument.bytes.size(), argument.bytes.data());
    slot.bytes = argument.bytes;
  } else if (argument.kind == ArgumentKind::sampler) {
    std::uint32_t state = 0;
    std::memcpy(&state, argument.bytes.data(), sizeof(state));
    KWELD_ASSIGN(cl_sampler sampler, context_->sampler(state));
    status = set(launched_.get(), index, sizeof(cl_sampler), &sampler);
    slot.bytes = argument.bytes;
  } else {
    cl_mem no_buffer = nullptr;
    status = argument.kind == ArgumentKind::local
                 ? set(launched_.get(), index, argument.amount, nullptr)
                 : set(launched_.get(), index, sizeof(cl_mem), &no_buffer);
    slot.bytes.clear();
  }
  if (status != CL_SUCCESS)
    return driver_error("setting argument " + std::to_string(index) + " of " + name(), status);
  slot.known = true;
  slot.kind = argument.kind;
  slot.amount = argument.amount;
  return {};
}

Result<cl_int> ClKernel::set_pointer(cl_uint index, Allocation &memory, std::uint64_t offset) {
  const Dispatch &cl = context_->cl;
  if (const ClPointer *pointer = as_pointer(memory))
    return pointer->api() == PointerApi::svm
               ? cl.clSetKernelArgSVMPointer(launched_.get(), index, pointer->at(offset))
               : context_->usm->set_argument(launched_.get(), index, pointer->at(offset));

  auto &buffer = static_cast<ClBuffer &>(memory);
  cl_mem native_memory = buffer.native();
  if (offset != 0) {
    KWELD_ASSIGN(native_memory, buffer.tail(offset));
  }
  return cl.clSetKernelArg(launched_.get(), index, sizeof(cl_mem), &native_memory);
}

} // namespace kweld::opencl
