#include "runtime/engine/plan_cache.h"

#include "runtime/engine/background.h"
#include "runtime/engine/settings.h"
#include "runtime/engine/stability.h"
#include "runtime/engine/stats.h"
#include "runtime/engine/stored_compiler.h"
#include "runtime/model/encoding.h"

#include <algorithm>
#include <condition_variable>

namespace kweld {

/// What preparing a plan needs, after the batch is gone.
struct PlanCache::Job {
  explicit Job(const Query &query)
      : request(query.bound.request), sample(query.bound.values),
        programs(query.bound.programs.size()) {
    for (std::size_t i = 0; i < request.launches.size(); ++i)
      if (const auto &kernel = query.batch.launches[i].kernel)
        programs[request.launches[i].program] = kernel->program();
  }

  Request request;
  Values sample;
  std::vector<std::shared_ptr<const Program>> programs;
};

/// How a request's plans suit some values.
struct PlanCache::Candidates {
  /// The best one that has been built. The numbers are then its formulas.
  std::shared_ptr<ReadyPlan> usable;
  /// A better one, which has yet to be built.
  std::shared_ptr<ReadyPlan> unbuilt;
  bool wants_variant = false;

  [[nodiscard]] bool is_final() const { return !unbuilt && !wants_variant; }
};

/// All that is known of one request. `mutex` guards everything but `key`.
struct PlanCache::Sequence {
  struct Specialization {
    std::vector<FixedValue> constants;
    SequencePtr sequence;
    bool used = false;
  };

  Candidates candidates(const Values &values, std::vector<std::int64_t> &numbers) const {
    const std::shared_ptr<ReadyPlan> *best = nullptr;
    const std::shared_ptr<ReadyPlan> *right = nullptr;
    for (const auto &variant : variants) {
      evaluate(variant->plan.formulas, values, numbers);
      const Fit fit = fit_of(variant->plan, numbers);
      if (fit == Fit::best && variant->built)
        return {.usable = variant};
      if (fit == Fit::best && !best)
        best = &variant;
      if (fit == Fit::right && (!right || (variant->built && !(*right)->built)))
        right = &variant;
    }

    Candidates found;
    found.wants_variant = !best && variants.size() < most_variants &&
                          failures < max_compiler_failures && !(right && repeats_itself);
    if (right && (*right)->built) {
      found.usable = *right;
      evaluate(found.usable->plan.formulas, values, numbers);
    }
    if (best || (right && !found.usable && !found.wants_variant))
      found.unbuilt = best ? *best : *right;
    return found;
  }

  Answer answer(Candidates found) const {
    if (found.usable)
      return {.plan = std::move(found.usable)};
    return {.compiler_failure = failure, .no_plan_fits = !failure && found.is_final()};
  }

  std::string key;
  std::mutex mutex;
  std::condition_variable prepared;
  /// Whether a thread, or a background task, has the sole right to add and build variants.
  bool preparing = false;
  std::vector<std::shared_ptr<ReadyPlan>> variants;
  std::size_t most_variants = max_plan_variants;
  /// Whether the compiler has given the same plan twice, so that asking for a better is useless.
  bool repeats_itself = false;
  unsigned misses = 0;
  unsigned failures = 0;
  std::optional<Error> failure;
  StabilityWatch stability;
  std::vector<Specialization> specializations;
};

PlanCache::PlanCache(std::shared_ptr<Context> context, const EngineOptions &options)
    : context_(std::move(context)), compiler_(options.compiler),
      store_(std::dynamic_pointer_cast<StoredCompiler>(compiler_)),
      default_mode_(options.compile_mode), keep_ir_(options.keep_ir),
      device_digest_(digest_of(context_->device())), compiler_digest_(compiler_->build_id()),
      code_(context_, store_) {}

std::size_t PlanCache::size() const {
  const std::lock_guard lock(mutex_);
  return sequences_.size();
}

bool PlanCache::compiles_in_background() const {
  const std::string_view mode = settings().compile;
  return mode == "auto" ? default_mode_ == CompileMode::background : mode == "background";
}

PlanCache::SequencePtr PlanCache::sequence_for(std::string_view key) {
  // Declared first, so that driver objects are released after the lock is.
  std::list<SequencePtr> evicted;
  const std::lock_guard lock(mutex_);
  if (!sequences_.empty() && sequences_.front()->key == key)
    return sequences_.front();
  if (const auto known = by_key_.find(key); known != by_key_.end()) {
    sequences_.splice(sequences_.begin(), sequences_, known->second);
    return sequences_.front();
  }

  while (!sequences_.empty() && sequences_.size() >= settings().memory_cache_entries) {
    by_key_.erase(sequences_.back()->key);
    evicted.splice(evicted.end(), sequences_, std::prev(sequences_.end()));
  }
  const SequencePtr &added = sequences_.emplace_front(std::make_shared<Sequence>());
  added->key = key;
  by_key_.emplace(added->key, sequences_.begin());
  return added;
}

PlanCache::Answer PlanCache::find(const Query &query) {
  if (!settings().fusion_caching)
    return find_blocking(std::make_shared<Sequence>(), query);
  const SequencePtr sequence = sequence_for(query.key);
  Answer answer = !query.must_wait && compiles_in_background()
                      ? find_without_waiting(sequence, query)
                      : find_blocking(sequence, query);
  if (answer.plan && !answer.plan->plan.worth_specializing.empty() && !answer.plan->dropped())
    answer.plan = specialize(*sequence, std::move(answer.plan), query);
  return answer;
}

PlanCache::Answer PlanCache::find_blocking(const SequencePtr &sequence, const Query &query) {
  std::unique_lock lock(sequence->mutex);
  Candidates found;
  sequence->prepared.wait(lock, [&] {
    found = sequence->candidates(query.bound.values, query.numbers);
    return found.is_final() || !sequence->preparing;
  });
  if (found.is_final()) {
    count(Counter::memory_hits, found.usable ? 1 : 0);
    return sequence->answer(std::move(found));
  }
  sequence->preparing = true;
  lock.unlock();
  prepare(*sequence, Job(query), Reach::compiler);
  lock.lock();
  return sequence->answer(sequence->candidates(query.bound.values, query.numbers));
}

PlanCache::Answer PlanCache::find_without_waiting(const SequencePtr &sequence, const Query &query) {
  std::unique_lock lock(sequence->mutex);
  Candidates found = sequence->candidates(query.bound.values, query.numbers);
  if (found.is_final() || sequence->preparing) {
    count(Counter::memory_hits, found.usable ? 1 : 0);
    return sequence->answer(std::move(found));
  }

  // A plan on disk loads in less time than most batches take unfused. Compiling waits for a
  // second miss, so that a sequence which is seen only once costs next to nothing.
  sequence->preparing = true;
  const bool missed_before = sequence->misses++ > 0;
  lock.unlock();
  const Job job(query);
  prepare(*sequence, job, Reach::disk);
  lock.lock();
  found = sequence->candidates(query.bound.values, query.numbers);
  if (!found.is_final() && missed_before && !sequence->preparing)
    prepare_in_background(sequence, job);
  return sequence->answer(std::move(found));
}

std::shared_ptr<ReadyPlan>
PlanCache::specialize(Sequence &sequence, std::shared_ptr<ReadyPlan> general, const Query &query) {
  const Values &values = query.bound.values;
  const auto is_present = [&](const FixedValue &fixed) { return has_value(values, fixed); };
  const std::lock_guard lock(sequence.mutex);
  for (auto &[constants, special, used] : sequence.specializations) {
    if (!std::ranges::all_of(constants, is_present))
      continue;
    const std::lock_guard special_lock(special->mutex);
    auto plan = special->candidates(values, query.numbers).usable;
    if (plan && !plan->dropped() && fit_of(plan->plan, query.numbers) == Fit::best) {
      count(Counter::specializations, std::exchange(used, true) ? 0 : 1);
      return plan;
    }
    evaluate(general->plan.formulas, values, query.numbers);
    return general;
  }

  const std::uint64_t launches = settings().specialize_after;
  if (launches == 0 || sequence.specializations.size() == max_specializations)
    return general;
  auto stable = sequence.stability.observe(general->plan.worth_specializing, values, launches);
  if (stable.empty())
    return general;
  Job job(query);
  job.request.constants.insert(job.request.constants.end(), stable.begin(), stable.end());
  const auto special = std::make_shared<Sequence>();
  special->most_variants = 1;
  sequence.specializations.push_back({std::move(stable), special});
  const std::lock_guard special_lock(special->mutex);
  prepare_in_background(special, std::move(job));
  return general;
}

/// The caller holds the sequence's lock.
void PlanCache::prepare_in_background(const SequencePtr &sequence, Job job) {
  sequence->preparing = background::post(
      [cache = weak_from_this(), target = std::weak_ptr(sequence), job = std::move(job)] {
        const auto self = cache.lock();
        if (const auto wanted = target.lock(); self && wanted)
          self->prepare(*wanted, job, Reach::compiler_until_exit);
      });
}

/// Adds and builds variants until one suits the sample, then gives up the right to do so.
void PlanCache::prepare(Sequence &sequence, const Job &job, Reach reach) {
  std::vector<std::int64_t> numbers;
  std::unique_lock lock(sequence.mutex);
  const auto is_too_late = [&] {
    return reach == Reach::compiler_until_exit && background::is_stopping();
  };
  for (bool progress = true; progress && !is_too_late();) {
    const Candidates found = sequence.candidates(job.sample, numbers);
    lock.unlock();
    if (found.unbuilt)
      build(*found.unbuilt);
    progress = found.wants_variant && add_variant(sequence, job, reach);
    lock.lock();
  }
  sequence.preparing = false;
  sequence.prepared.notify_all();
}

bool PlanCache::add_variant(Sequence &sequence, const Job &job, Reach reach) {
  const auto number = static_cast<std::uint32_t>(sequence.variants.size());
  Result<Plan> plan;
  if (reach == Reach::disk) {
    auto stored = store_ && !keep_ir_ ? store_->plan_on_disk(job.request, number) : std::nullopt;
    if (!stored)
      return false;
    plan = *std::move(stored);
  } else {
    FusionJob fusion{job.request, number, job.sample, context_->device(), {}, keep_ir_};
    for (const auto &program : job.programs)
      fusion.programs.push_back(*program);
    plan = compiler_->fuse(fusion);
  }

  const std::lock_guard lock(sequence.mutex);
  if (!plan) {
    ++sequence.failures;
    sequence.failure = plan.error();
    return false;
  }
  sequence.failure.reset();
  for (const auto &earlier : sequence.variants)
    sequence.repeats_itself = sequence.repeats_itself || encode(earlier->plan) == encode(*plan);
  sequence.variants.emplace_back(std::make_shared<ReadyPlan>())->plan = *std::move(plan);
  return true;
}

void PlanCache::build(ReadyPlan &ready) {
  for (const Step &step : ready.plan.steps) {
    ReadyStep &built = ready.steps.emplace_back();
    if (!step.fused)
      continue;
    auto kernel = code_.load(step.fused->code).and_then([&](const auto &code) {
      built.code = code;
      return code->module()->make_kernel(step.fused->entry);
    });
    if (kernel) {
      built.kernel = *std::move(kernel);
      built.kernel->forgo_indirect_access();
    } else {
      built.failure = kernel.error();
    }
  }
  ready.built = true;
}

} // namespace kweld
