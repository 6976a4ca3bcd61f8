#include "runtime/frontends/c_api/batch.h"

#include "runtime/config/settings.h"
#include "runtime/execute/built_program.h"
#include "runtime/execute/launches.h"
#include "runtime/execute/segments.h"
#include "runtime/frontends/c_api/program.h"

namespace kweld::c_api {
namespace {

/// No driver takes a larger argument, and positions in a request have 32 bits.
constexpr std::size_t max_value_bytes = 1 << 16;

Result<Location> locate_identity(const kweld_argument &given, MemoryNames &names) {
  if (given.size > INT64_MAX)
    return invalid("an allocation must have fewer than 2^63 bytes");
  NamedMemory &named = names[given.data];
  if (!named.allocation)
    named = {KWELD_ARGUMENT_IDENTITY,
             std::make_shared<Allocation>(MemoryKind::buffer, given.size, nullptr)};
  if (named.argument_kind != KWELD_ARGUMENT_IDENTITY || named.allocation->size() != given.size)
    return invalid("its identity names an allocation of another size or kind already");
  return Location{named.allocation, 0};
}

Result<Location> locate(const kweld_argument &given, kweld_batch &batch) {
  if (given.kind == KWELD_ARGUMENT_IDENTITY)
    return locate_identity(given, batch.names);
  if (given.kind == KWELD_ARGUMENT_BUFFER)
    return batch.host->locate_buffer(given.data, batch.names);
  if (auto location = batch.host->engine->addresses().find(given.data))
    return *std::move(location);
  return invalid("it does not point into memory given to kweld_context_add_memory");
}

Result<Argument> memory_argument(const kweld_argument &given, kweld_batch &batch) {
  if (given.data == nullptr && (given.kind == KWELD_ARGUMENT_IDENTITY || given.offset != 0))
    return invalid("NULL is no identity, and takes no offset");
  if (given.data == nullptr)
    return Argument{.kind = ArgumentKind::null_pointer};
  KWELD_ASSIGN(const Location location, locate(given, batch));
  if (!check_bounds(*location.memory, location.offset, given.offset))
    return invalid("the offset " + std::to_string(given.offset) + " is past the end of its " +
                   std::to_string(location.memory->size() - location.offset) + " bytes");
  return Argument{.kind = ArgumentKind::pointer,
                  .memory = location.memory,
                  .amount = location.offset + given.offset};
}

Result<> check_value_class(std::uint32_t flags, const Parameter *parameter) {
  if (parameter == nullptr || parameter->kind != ParameterKind::value)
    return {};
  // C has no half, so its bits travel as an integer.
  if ((flags & KWELD_INTEGER) != 0 && parameter->value_class == ValueClass::floating &&
      parameter->size != 2)
    return invalid("it is an integer, but the parameter is floating-point");
  if ((flags & KWELD_FLOATING) != 0 && parameter->value_class == ValueClass::integer)
    return invalid("it is floating-point, but the parameter is an integer");
  return {};
}

Result<Argument> value_argument(const kweld_argument &given, const Parameter *parameter,
                                const AddressMap &addresses) {
  if (given.data == nullptr || given.size == 0 || given.size > max_value_bytes)
    return invalid("a value needs data, of 1 to " + std::to_string(max_value_bytes) + " bytes");
  KWELD_TRY(check_value_class(given.flags, parameter));
  Argument argument{.bytes = {static_cast<const char *>(given.data), given.size}};
  addresses.find_embedded(argument);
  if ((given.flags & KWELD_CONSTANT) != 0)
    argument.constant = bytes_to_fix(parameter, given.size);
  return argument;
}

Result<Promotion> promotion_from(const kweld_argument &given) {
  constexpr std::uint32_t of_values = KWELD_CONSTANT | KWELD_INTEGER | KWELD_FLOATING;
  switch (given.flags & ~(given.kind == KWELD_ARGUMENT_VALUE ? of_values : 0)) {
  case 0:
    return Promotion::none;
  case KWELD_PROMOTE_PRIVATE:
    return Promotion::to_private;
  case KWELD_PROMOTE_LOCAL:
    return Promotion::to_local;
  default:
    return invalid("its flags may hold one promotion and, for a value, KWELD_CONSTANT and "
                   "KWELD_INTEGER or KWELD_FLOATING");
  }
}

Result<Argument> argument_from(const kweld_argument &given, const Parameter *parameter,
                               kweld_batch &batch) {
  if (given.kind > KWELD_ARGUMENT_IDENTITY)
    return invalid("its kind is none of KWELD_ARGUMENT_...");
  KWELD_ASSIGN(const Promotion promotion, promotion_from(given));
  if (given.kind == KWELD_ARGUMENT_LOCAL)
    return Argument{.kind = ArgumentKind::local, .amount = given.size};
  KWELD_ASSIGN(Argument argument,
               given.kind == KWELD_ARGUMENT_VALUE
                   ? value_argument(given, parameter, batch.host->engine->addresses())
                   : memory_argument(given, batch));
  argument.promotion = promotion;
  return argument;
}

Result<NdRange> range_from(const kweld_launch &given, const BuiltKernel &kernel) {
  if (given.dimensions < 1 || given.dimensions > 3)
    return invalid("a launch has 1, 2 or 3 dimensions, not " + std::to_string(given.dimensions));
  NdRange range{.dimensions = static_cast<std::uint8_t>(given.dimensions)};
  const bool has_local = given.local[0] != 0;
  if (has_local)
    range.local = {1, 1, 1};
  std::int64_t items = 1;
  for (std::size_t d = 0; d < given.dimensions; ++d) {
    if (given.global[d] == 0 || given.global[d] > INT64_MAX ||
        given.offset[d] > INT64_MAX - given.global[d])
      return invalid("a global size must be at least 1 and, with its offset, below 2^63");
    if (__builtin_mul_overflow(items, given.global[d], &items))
      return invalid("the product of the global sizes must be below 2^63");
    if ((given.local[d] != 0) != has_local)
      return invalid("the work-group size must be zero in every dimension, or in none");
    range.global[d] = given.global[d];
    range.offset[d] = given.offset[d];
    range.local[d] = given.local[d];
  }
  if (!has_local && kernel.signature() && kernel.signature()->required_group)
    range.local = *kernel.signature()->required_group;
  return range;
}

Result<> add_launch(kweld_batch &batch, const kweld_launch &given) {
  KWELD_TRY(check_size(given, "kweld_launch"));
  if (!given.program || !given.kernel || (!given.arguments && given.argument_count != 0))
    return invalid("a launch needs a program, a kernel's name and its arguments");
  if (&given.program->built->engine() != batch.host->engine.get())
    return invalid("the program and the batch belong to different contexts");
  KWELD_ASSIGN(const auto kernel, given.program->kernel(given.kernel));
  Launch launch{.kernel = kernel};
  KWELD_ASSIGN(launch.range, range_from(given, *kernel));

  const auto &signature = kernel->signature();
  for (std::size_t i = 0; i < given.argument_count; ++i) {
    const bool is_declared = signature && i < signature->parameters.size();
    Result<Argument> argument =
        argument_from(given.arguments[i], is_declared ? &signature->parameters[i] : nullptr, batch);
    if (!argument)
      return fail(argument.error().kind, "kernel " + kernel->name() + ": argument " +
                                             std::to_string(i) + ": " + argument.error().message);
    launch.arguments.push_back(*std::move(argument));
  }
  KWELD_TRY(check_launch(launch, batch.host->engine->device()));
  batch.batch.launches.push_back(std::move(launch));
  return {};
}

/// A rejected launch must neither fix an identity's size nor keep the batch from being submitted.
void forget_unused_names(kweld_batch &batch) {
  std::erase_if(batch.names,
                [](const auto &entry) { return entry.second.allocation.use_count() == 1; });
}

void discard(kweld_batch &batch, const void *name) {
  const auto named = batch.names.find(name);
  const Memory *found = named != batch.names.end() ? named->second.allocation.get() : nullptr;
  for (const Launch &launch : batch.batch.launches)
    for_each_memory(launch, [&](Memory &memory, Promotion) {
      if (allocation_of(memory).address() == name)
        found = &memory;
    });
  if (found != nullptr && std::ranges::count(batch.batch.dead, found) == 0)
    batch.batch.dead.push_back(found);
}

} // namespace

Result<FusionOptions> options_from(std::uint32_t flags) {
  if ((flags & ~std::uint32_t{KWELD_NO_BARRIERS | KWELD_RELAXED_MATH | KWELD_UNFUSED}) != 0)
    return invalid("the flags may hold KWELD_NO_BARRIERS, KWELD_RELAXED_MATH and KWELD_UNFUSED");
  return FusionOptions{.no_barriers = (flags & KWELD_NO_BARRIERS) != 0,
                       .relaxed_math = relaxed_math((flags & KWELD_RELAXED_MATH) != 0)};
}

} // namespace kweld::c_api

using namespace kweld::c_api;

kweld_argument kweld_batch::argument_for(const kweld::Memory &memory) const {
  for (const auto &[name, named] : names)
    if (named.allocation.get() == &memory)
      return {named.argument_kind, 0, name, memory.size(), 0};
  return {KWELD_ARGUMENT_POINTER, 0, static_cast<const kweld::Allocation &>(memory).address(),
          memory.size(), 0};
}

kweld_status kweld_batch_create(kweld_context *context, kweld_batch **batch) {
  return create(batch, {context},
                [&] { return kweld::Result<std::shared_ptr<Host>>(context->host); });
}

kweld_status kweld_batch_add(kweld_batch *batch, const kweld_launch *launch) {
  return enter({batch, launch}, [&] {
    kweld::Result<> added = add_launch(*batch, *launch);
    if (!added)
      forget_unused_names(*batch);
    return added;
  });
}

kweld_status kweld_batch_discard(kweld_batch *batch, const void *memory) {
  return enter({batch, memory}, [&] {
    discard(*batch, memory);
    return kweld::Result<>();
  });
}

void kweld_batch_release(kweld_batch *batch) { delete batch; }
