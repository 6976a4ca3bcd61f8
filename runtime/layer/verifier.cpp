#include "runtime/layer/verifier.h"

#include "runtime/engine/built_program.h"
#include "runtime/engine/engine.h"
#include "runtime/engine/executor.h"
#include "runtime/engine/stored_compiler.h"
#include "runtime/engine/warnings.h"
#include "runtime/layer/difference.h"

#include <algorithm>
#include <cstring>

namespace kweld::layer {
namespace {

/// Whether a launch may act outside its arguments, so that running it again would show.
bool has_other_effects(const Refusal &refusal) {
  constexpr Reason reasons[] = {Reason::unknown_pointer,    Reason::uses_printf,
                                Reason::program_variable,   Reason::unresolved_call,
                                Reason::unreadable_program, Reason::program_too_large,
                                Reason::argument_mismatch,  Reason::excluded_kernel};
  return std::ranges::find(reasons, refusal.reason) != std::end(reasons);
}

/// A batch on copies of its memory.
class Rehearsal {
public:
  Rehearsal(Context &context, const Dispatch &dispatch)
      : context_(context), dispatch_(dispatch), batch_(dispatch.batch) {}

  Result<> copy_memory() {
    for (Memory *memory : dispatch_.bound.memories) {
      Allocation &original = allocation_of(*memory);
      KWELD_ASSIGN(auto copy, context_.allocate(original.kind(), original.size()));
      KWELD_TRY(complete([&](const Ordering &ordering) {
        return dispatch_.queue.copy(*copy, 0, original, 0, original.size(), ordering);
      }));
      copies_.push_back(std::move(copy));
    }
    for (Launch &launch : batch_.launches)
      for (Argument &argument : launch.arguments)
        redirect(argument);
    batch_.dead.clear();
    return {};
  }

  Result<> run(bool fused) { return dispatch_.rehearse(batch_, fused); }

  Result<std::string> read(std::size_t memory) { return read(memory, 0, copies_[memory]->size()); }

  /// Runs the launches one by one, and finds the last that changes these bytes.
  Result<std::optional<std::size_t>> find_writer(std::size_t memory, std::uint64_t offset,
                                                 std::uint64_t size) {
    std::optional<std::size_t> writer;
    KWELD_ASSIGN(std::string before, read(memory, offset, size));
    for (std::size_t i = 0; i < batch_.launches.size(); ++i) {
      KWELD_TRY(complete([&](const Ordering &ordering) {
        return issue_launch(dispatch_.queue, batch_.launches[i], ordering);
      }));
      KWELD_ASSIGN(std::string now, read(memory, offset, size));
      if (std::exchange(before, now) != now)
        writer = i;
    }
    return writer;
  }

private:
  template <class Issue> Result<> complete(Issue issue) {
    DriverEventPtr done;
    KWELD_TRY(issue(Ordering{dispatch_.after, &done}));
    return done->wait();
  }

  Result<std::string> read(std::size_t memory, std::uint64_t offset, std::uint64_t size) {
    std::string bytes(std::min(size, copies_[memory]->size() - offset), '\0');
    KWELD_TRY(complete([&](const Ordering &ordering) {
      return dispatch_.queue.read(bytes.data(), *copies_[memory], offset, bytes.size(), ordering);
    }));
    return bytes;
  }

  const std::shared_ptr<Allocation> &copy_of(const Memory &memory) {
    const auto &originals = dispatch_.bound.memories;
    return copies_[std::ranges::find(originals, &memory) - originals.begin()];
  }

  void redirect(Argument &argument) {
    if (argument.kind == ArgumentKind::pointer)
      argument.memory = copy_of(*argument.memory);
    for (EmbeddedPointer &pointer : argument.embedded) {
      const auto &copy = copy_of(*pointer.memory);
      const void *address = static_cast<char *>(copy->address()) + pointer.offset;
      std::memcpy(argument.bytes.data() + pointer.position, &address, sizeof(address));
      pointer.memory = copy;
    }
  }

  Context &context_;
  const Dispatch &dispatch_;
  Batch batch_;
  std::vector<std::shared_ptr<Allocation>> copies_;
};

/// The parameter through which a launch reaches the memory. Its type may be unknown.
std::optional<Parameter> parameter_for(const Launch &launch, const Memory *memory,
                                       const Device &device) {
  const auto argument = std::ranges::find_if(launch.arguments, [&](const Argument &each) {
    return each.memory.get() == memory || std::ranges::any_of(each.embedded, [&](auto &held) {
             return held.memory.get() == memory;
           });
  });
  if (argument == launch.arguments.end() || !launch.kernel)
    return std::nullopt;
  const std::size_t index = argument - launch.arguments.begin();
  Parameter parameter;
  if (const auto inspection = default_compiler()->inspect(*launch.kernel->program(), device))
    for (const KernelSignature &kernel : inspection->kernels)
      if (kernel.name == launch.kernel->name() && index < kernel.parameters.size())
        parameter = kernel.parameters[index];
  if (parameter.name.empty())
    parameter.name = "argument " + std::to_string(index);
  return parameter;
}

struct Finding {
  std::size_t launch = 0;
  std::string sentence;
};

Result<std::optional<Finding>> examine(Context &context, const Dispatch &dispatch,
                                       std::size_t number, const std::string &fused,
                                       const std::string &unfused, std::uint64_t ulps) {
  const auto &launches = dispatch.batch.launches;
  const auto parameter_at = [&](std::size_t launch) {
    return parameter_for(launches[launch], dispatch.bound.memories[number], context.device());
  };
  std::size_t last_user = launches.size() - 1;
  while (last_user > 0 && !parameter_at(last_user))
    --last_user;
  const ElementType type = element_type_of(parameter_at(last_user).value_or(Parameter{}).type_name);
  const auto difference = first_difference(fused, unfused, type, ulps);
  if (!difference)
    return std::nullopt;

  Rehearsal stepwise(context, dispatch);
  KWELD_TRY(stepwise.copy_memory());
  KWELD_ASSIGN(const auto writer,
               stepwise.find_writer(number, difference->index * type.size, type.size));
  const std::size_t blamed = writer.value_or(last_user);
  const std::string kernel =
      launches[blamed].kernel ? "kernel " + launches[blamed].kernel->name() : "a fill or copy";
  return Finding{blamed, "a fused plan differs, and is not used: " + kernel + " (launch " +
                             std::to_string(blamed + 1) + " of " + std::to_string(launches.size()) +
                             "), buffer " +
                             parameter_at(blamed).value_or(Parameter{"target"}).name + ", index " +
                             std::to_string(difference->index) + ": " + difference->values};
}

/// Of the memories that differ, the one that was written first.
Result<std::optional<Finding>> compare_runs(Context &context, const Dispatch &dispatch,
                                            std::uint64_t ulps) {
  Rehearsal fused(context, dispatch);
  Rehearsal unfused(context, dispatch);
  KWELD_TRY(fused.copy_memory());
  KWELD_TRY(unfused.copy_memory());
  KWELD_TRY(fused.run(true));
  KWELD_TRY(unfused.run(false));

  std::optional<Finding> first;
  for (std::size_t i = 0; i < dispatch.bound.memories.size(); ++i) {
    if (dispatch.bound.request.memories[i].dead)
      continue;
    KWELD_ASSIGN(const std::string fused_bytes, fused.read(i));
    KWELD_ASSIGN(const std::string unfused_bytes, unfused.read(i));
    if (fused_bytes == unfused_bytes)
      continue;
    KWELD_ASSIGN(auto finding, examine(context, dispatch, i, fused_bytes, unfused_bytes, ulps));
    if (finding && (!first || finding->launch < first->launch))
      first = std::move(finding);
  }
  return first;
}

} // namespace

Verification verify(Context &context, const Dispatch &dispatch, std::uint64_t ulps) {
  if (std::ranges::any_of(dispatch.plan.refusals, has_other_effects))
    return {.skipped = 1};
  const auto finding = compare_runs(context, dispatch, ulps);
  if (!finding) {
    warn("a fused plan could not be verified: " + finding.error().message);
    return {.skipped = 1};
  }
  return *finding ? Verification{.differences = {(*finding)->sentence}} : Verification{.equal = 1};
}

} // namespace kweld::layer
