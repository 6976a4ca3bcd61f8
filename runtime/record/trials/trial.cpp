#include "runtime/record/trials/trial.h"

#include "runtime/compile/background.h"
#include "runtime/compile/default_compiler.h"
#include "runtime/execute/executor.h"
#include "runtime/record/trials/lifetimes.h"

#include <bit>
#include <cstring>

namespace kweld::record {
namespace {

/// Memory is compared a chunk at a time. A busy driver may make each read wait for the program's
/// whole step, so there are few.
constexpr std::uint64_t min_chunk_bytes = 4U << 20U;
constexpr std::uint64_t max_chunk_bytes = 128U << 20U;
/// A shorter run says more about the wait than about the kernels.
constexpr Nanoseconds min_measurable_time = 2'000'000;

tl::unexpected<Error> abandoned(const std::string &why) {
  return fail(ErrorKind::unsupported, why);
}

} // namespace

bool Trial::is_possible(const Plan &plan) {
  constexpr Reason other_effects[] = {Reason::unknown_pointer,    Reason::uses_printf,
                                      Reason::program_variable,   Reason::unresolved_call,
                                      Reason::unreadable_program, Reason::program_too_large,
                                      Reason::argument_mismatch,  Reason::excluded_kernel};
  return std::ranges::none_of(plan.refusals, [&](const Refusal &refusal) {
    return std::ranges::count(other_effects, refusal.reason) != 0;
  });
}

std::uint64_t Trial::bytes_needed(const BoundRequest &bound) {
  std::uint64_t bytes = 0;
  for (const Memory *memory : bound.memories)
    bytes += 2 * memory->size();
  return bytes;
}

Trial::Trial(std::shared_ptr<Context> context, const Dispatch &dispatch)
    : context_(std::move(context)), ready_(dispatch.ready),
      numbers_(dispatch.numbers.begin(), dispatch.numbers.end()),
      shapes_(dispatch.bound.request.memories) {
  for (const Launch &launch : dispatch.batch.launches)
    kernels_.push_back(launch.kernel);
  const std::vector<Lifetime> lifetimes = lifetimes_under(dispatch.plan, dispatch.bound.request);
  is_scratch_.resize(shapes_.size());
  for (const Step &step : dispatch.plan.steps)
    for (const std::uint32_t i :
         step.fused ? step.fused->internalized : std::vector<std::uint32_t>())
      is_scratch_[i] = shapes_[i].dead && lifetimes[i].is_empty();
}

Result<std::shared_ptr<Trial>> Trial::begin(std::shared_ptr<Context> context,
                                            const Dispatch &dispatch) {
  auto trial = std::make_shared<Trial>(std::move(context), dispatch);
  KWELD_TRY(trial->allocate(trial->plain_, dispatch, true));
  KWELD_TRY(trial->allocate(trial->fused_, dispatch, false));
  // The second copy is made from the first, in case another queue writes elsewhere in a buffer.
  std::vector<DriverEventPtr> after(dispatch.after.begin(), dispatch.after.end());
  const auto copy = [&](Allocation &target, Allocation &source) {
    Result<> issued =
        dispatch.queue.copy(target, 0, source, 0, source.size(), {after, &trial->copied_});
    after = {trial->copied_};
    return issued;
  };
  for (std::size_t i = 0; i < dispatch.bound.memories.size(); ++i) {
    if (trial->is_scratch_[i])
      continue;
    KWELD_TRY(copy(*trial->plain_.memories[i], allocation_of(*dispatch.bound.memories[i])));
    KWELD_TRY(copy(*trial->fused_.memories[i], *trial->plain_.memories[i]));
  }
  KWELD_TRY(dispatch.queue.marker({after, &trial->copied_}));
  KWELD_TRY(dispatch.queue.flush());
  return trial;
}

/// Temporaries that are not alive together may share memory, as they would in the program.
Result<> Trial::allocate(Copy &copy, const Dispatch &dispatch, bool shares_scratch) {
  const auto &originals = dispatch.bound.memories;
  const auto lifetimes = lifetimes_under(unfused_plan(kernels_.size()), dispatch.bound.request);
  std::vector<std::size_t> scratch;
  for (std::size_t i = 0; i < originals.size(); ++i) {
    const MemoryKind kind = allocation_of(*originals[i]).kind();
    const bool shares = shares_scratch && is_scratch_[i];
    const auto vacant = std::ranges::find_if(scratch, [&](std::size_t user) {
      return shares && lifetimes[user].last < lifetimes[i].first &&
             copy.memories[user]->kind() == kind &&
             originals[user]->size() == originals[i]->size() &&
             originals[user]->image() == originals[i]->image();
    });
    if (vacant != scratch.end()) {
      copy.memories.push_back(copy.memories[std::exchange(*vacant, i)]);
      continue;
    }
    const auto &image = originals[i]->image();
    KWELD_ASSIGN(copy.memories.emplace_back(),
                 image ? context_->allocate_image(*image)
                       : context_->allocate(kind, originals[i]->size()));
    if (shares)
      scratch.push_back(i);
  }
  const auto copy_of = [&](const std::shared_ptr<Memory> &memory) {
    return copy.memories[std::ranges::find(originals, memory.get()) - originals.begin()];
  };
  copy.batch = {.launches = dispatch.batch.launches, .options = dispatch.batch.options};
  for (Launch &launch : copy.batch.launches)
    for (Argument &argument : launch.arguments) {
      argument.part = nullptr;
      argument.memory = argument.kind == ArgumentKind::pointer ? copy_of(argument.memory) : nullptr;
      for (EmbeddedPointer &pointer : argument.embedded) {
        const auto target = copy_of(pointer.memory);
        const void *address = static_cast<char *>(target->address()) + pointer.offset;
        std::memcpy(argument.bytes.data() + pointer.position, &address, sizeof(address));
        pointer.memory = target;
      }
    }
  describe(copy.batch, {}, {}, copy.bound);
  for (Launch &launch : copy.batch.launches)
    launch.kernel = nullptr;
  return {};
}

Result<> Trial::refill(Copy &copy, const Dispatch &dispatch) {
  for (std::size_t i = 0; i < copy.memories.size(); ++i)
    if (!is_scratch_[i])
      KWELD_TRY(queue_->copy(*copy.memories[i], 0, allocation_of(*dispatch.bound.memories[i]), 0,
                             copy.memories[i]->size(), {}));
  return queue_->finish();
}

Result<Nanoseconds> Trial::timed_run(Copy &copy, bool fused) {
  return fused ? timed_run(copy, ready_->plan, ready_->steps)
               : timed_run(copy, unfused_plan(kernels_.size()), {});
}

Result<Nanoseconds> Trial::timed_run(Copy &copy, const Plan &plan,
                                     std::span<const ReadyStep> kernels) {
  const auto start = Clock::now();
  Executor executor(*context_, *queue_);
  Result<> ran = executor
                     .run({.batch = copy.batch,
                           .plan = plan,
                           .kernels = kernels,
                           .bound = copy.bound,
                           .numbers = numbers_,
                           .wants_last_event = true,
                           .is_trial = true})
                     .and_then([&] { return executor.take_last_event()->wait(); });
  if (!ran)
    return fail(kernels.empty() ? ErrorKind::driver : ErrorKind::build_failed, ran.error().message,
                ran.error().driver_code);
  return (Clock::now() - start).count();
}

Result<> Trial::start() {
  for (std::size_t i = 0; i < kernels_.size(); ++i) {
    Launch &launch = plain_.batch.launches[i];
    launch.kernel = fused_.batch.launches[i].kernel = kernels_[i].lock();
    if (launch.operation == Operation::kernel && !launch.kernel)
      return abandoned("the program has released its kernels");
  }
  KWELD_TRY(copied_->wait());
  KWELD_ASSIGN(queue_, context_->make_queue({}));
  return {};
}

/// The first round pays for the driver's compiler and for fresh memory, so the fastest counts.
Result<std::vector<StepTimes>> Trial::time_steps(const Dispatch &unissued) {
  constexpr int rounds = 3;
  KWELD_TRY(start());
  const std::vector<Step> &steps = ready_->plan.steps;
  std::vector<StepTimes> times(steps.size(), {UINT64_MAX, UINT64_MAX});
  for (int round = 0; round < 2 * rounds; ++round) {
    const bool fused = round % 2 != 0;
    KWELD_TRY(refill(fused_, unissued));
    for (std::size_t i = 0; i < steps.size(); ++i) {
      KWELD_ASSIGN(const Nanoseconds time,
                   timed_run(fused_, {.steps = {steps[i]}}, {&ready_->steps[i], fused ? 1U : 0U}));
      Nanoseconds &best = fused ? times[i].fused_nanoseconds : times[i].plain_nanoseconds;
      best = std::min(best, time);
    }
  }
  return times;
}

Result<TrialResult> Trial::run(Tolerance tolerance, const Dispatch *unissued) {
  KWELD_TRY(start());
  TrialResult result;
  KWELD_ASSIGN(result.plain_time, timed_run(plain_, false));
  KWELD_ASSIGN(result.fused_time, timed_run(fused_, true));

  // Of the memories that differ, the one that was written first.
  std::optional<Finding> first;
  for (std::size_t i = 0; i < shapes_.size(); ++i) {
    if (!unissued && background::is_stopping())
      return abandoned("the program is ending");
    const bool is_ignored = shapes_[i].dead || std::ranges::count(ready_->plan.unordered, i) != 0;
    KWELD_ASSIGN(auto finding, is_ignored ? std::optional<Finding>() : compare(i, tolerance));
    if (finding && unissued) {
      KWELD_ASSIGN(finding->launch, find_writer(*finding, *unissued));
    }
    if (finding && (!first || finding->launch < first->launch))
      first = std::move(finding);
  }
  if (first)
    return TrialResult{message_for(*first)};

  // Either run of a form may have waited for the driver's compiler, so the faster counts.
  if (unissued && std::max(result.plain_time, result.fused_time) >= min_measurable_time) {
    KWELD_TRY(refill(plain_, *unissued));
    KWELD_ASSIGN(const Nanoseconds plain_time, timed_run(plain_, false));
    KWELD_TRY(refill(fused_, *unissued));
    KWELD_ASSIGN(const Nanoseconds fused_time, timed_run(fused_, true));
    result.plain_time = std::min(result.plain_time, plain_time);
    result.fused_time = std::min(result.fused_time, fused_time);
  }
  return std::max(result.plain_time, result.fused_time) >= min_measurable_time ? result
                                                                               : TrialResult();
}

Result<> Trial::read(const Copy &copy, std::size_t memory, std::uint64_t offset,
                     std::string &bytes) {
  Allocation &source = *copy.memories[memory];
  if (source.image() && bytes.size() < source.size()) {
    std::string whole(source.size(), '\0');
    KWELD_TRY(read(copy, memory, 0, whole));
    bytes = whole.substr(offset, bytes.size());
    return {};
  }
  KWELD_TRY(queue_->read(bytes.data(), source, offset, bytes.size(), {}));
  return queue_->finish();
}

/// Blames the last launch that names the memory.
Result<std::optional<Trial::Finding>> Trial::compare(std::size_t memory, Tolerance tolerance) {
  const std::uint64_t size = plain_.memories[memory]->size();
  const auto &image = plain_.memories[memory]->image();
  const std::uint64_t chunk_bytes =
      image ? size : std::clamp(std::bit_floor(size / 4), min_chunk_bytes, max_chunk_bytes);
  std::string fused;
  std::string plain;
  std::optional<Finding> suspect;
  for (std::uint64_t offset = 0; offset < size; offset += chunk_bytes) {
    fused.resize(std::min(chunk_bytes, size - offset));
    plain.resize(fused.size());
    KWELD_TRY(read(fused_, memory, offset, fused));
    KWELD_TRY(read(plain_, memory, offset, plain));
    if (fused == plain)
      continue;
    if (!suspect) {
      std::size_t user = kernels_.size() - 1;
      while (user > 0 && !parameter_for(user, memory))
        --user;
      suspect = {
          memory, user,
          image ? element_type_of(image->format)
                : element_type_of(parameter_for(user, memory).value_or(Parameter{}).type_name)};
    }
    if (auto difference = first_difference(fused, plain, suspect->type, tolerance)) {
      suspect->difference = {difference->index + offset / suspect->type.size, difference->values};
      return suspect;
    }
  }
  return std::nullopt;
}

/// Runs the launches one by one, and finds the last that changes the element.
Result<std::size_t> Trial::find_writer(const Finding &finding, const Dispatch &unissued) {
  const std::uint64_t offset = finding.difference.index * finding.type.size;
  std::string now(
      std::min<std::uint64_t>(finding.type.size, plain_.memories[finding.memory]->size() - offset),
      '\0');
  KWELD_TRY(refill(plain_, unissued));
  KWELD_TRY(read(plain_, finding.memory, offset, now));
  std::size_t writer = finding.launch;
  for (std::size_t i = 0; i < kernels_.size(); ++i) {
    const std::string before = now;
    KWELD_TRY(issue_launch(*queue_, plain_.batch.launches[i], {}));
    KWELD_TRY(read(plain_, finding.memory, offset, now));
    writer = now != before ? i : writer;
  }
  return writer;
}

/// The parameter through which a launch reaches the memory. Its type may be unknown.
std::optional<Parameter> Trial::parameter_for(std::size_t number, std::size_t memory) const {
  const Launch &launch = plain_.batch.launches[number];
  const auto is_it = [&](const auto &each) { return each.memory == plain_.memories[memory]; };
  const auto argument = std::ranges::find_if(launch.arguments, [&](const Argument &each) {
    return is_it(each) || std::ranges::any_of(each.embedded, is_it);
  });
  if (argument == launch.arguments.end() || !launch.kernel)
    return std::nullopt;
  const std::size_t index = argument - launch.arguments.begin();
  Parameter parameter;
  if (const auto inspection =
          default_compiler()->inspect(*launch.kernel->program(), context_->device()))
    for (const KernelSignature &kernel : inspection->kernels)
      if (kernel.name == launch.kernel->name() && index < kernel.parameters.size())
        parameter = kernel.parameters[index];
  if (parameter.name.empty())
    parameter.name = "argument " + std::to_string(index);
  return parameter;
}

std::string Trial::message_for(const Finding &finding) const {
  const auto &kernel = plain_.batch.launches[finding.launch].kernel;
  return "a fused plan differs, and is not used: " +
         (kernel ? "kernel " + kernel->name() : "a fill or copy") + " (launch " +
         std::to_string(finding.launch + 1) + " of " + std::to_string(kernels_.size()) +
         "), buffer " +
         parameter_for(finding.launch, finding.memory).value_or(Parameter{"target"}).name +
         ", index " + std::to_string(finding.difference.index) + ": " + finding.difference.values;
}

} // namespace kweld::record
