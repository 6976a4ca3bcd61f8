#include "runtime/execute/plan_cache.h"

#include "runtime/compile/background.h"
#include "runtime/compile/preparer.h"
#include "runtime/compile/stored_compiler.h"
#include "runtime/config/settings.h"
#include "runtime/config/stats.h"
#include "runtime/execute/value_profiler.h"
#include "runtime/model/profile.h"

#include <algorithm>
#include <condition_variable>

namespace kweld {

/// What preparing a plan needs, after the batch is gone.
struct PlanCache::Job {
  explicit Job(const Query &query)
      : request(query.replay.bound.request), sample(query.replay.bound.values),
        demand(query.replay.demand), programs(request.programs.size()) {
    for (std::size_t i = 0; i < request.launches.size(); ++i)
      if (const auto &kernel = query.batch.launches[i].kernel)
        programs[request.launches[i].program] = kernel->program();
  }

  /// Without its programs, it can only be loaded.
  Job(Request expected, Values values, std::shared_ptr<Demand> wanted_by)
      : request(std::move(expected)), sample(std::move(values)), demand(std::move(wanted_by)) {}

  Request request;
  Values sample;
  std::shared_ptr<Demand> demand;
  std::vector<std::shared_ptr<const Program>> programs;
};

constexpr std::size_t max_stored_variants = 48;

/// How a request's plans suit some values.
struct Candidates {
  /// The best one that has been built. The numbers are then its formulas.
  std::shared_ptr<ReadyPlan> usable;
  /// A better one, which has yet to be built.
  std::shared_ptr<ReadyPlan> unbuilt;
  bool wants_variant = false;

  [[nodiscard]] bool is_final() const { return !unbuilt && !wants_variant; }
};

/// All that is known of one request. `mutex` guards everything but `key` and `place`.
struct PlanSequence {
  struct Specialization {
    std::vector<FixedValue> constants;
    SequencePtr sequence;
    bool used = false;
  };

  Candidates candidates(const Values &values, std::vector<std::int64_t> &numbers) const {
    const std::shared_ptr<ReadyPlan> *best = nullptr;
    const std::shared_ptr<ReadyPlan> *right = nullptr;
    for (const auto &variant : variants) {
      const std::vector<std::int64_t> &own = variant->numbers_for(values);
      const Fit fit = fit_of(variant->plan, own);
      variant->has_fitted |= fit != Fit::wrong;
      if (fit == Fit::best && variant->built) {
        numbers = own;
        return {.usable = variant};
      }
      if (fit == Fit::best && !best)
        best = &variant;
      if (fit == Fit::right && (!right || (variant->built && !(*right)->built)))
        right = &variant;
    }

    Candidates found;
    // Those that other runs stored for their own sizes do not count against this run's.
    const auto own = std::ranges::count(variants, true, &ReadyPlan::has_fitted);
    found.wants_variant = !best && own < max_plan_variants && variants.size() < max_variants &&
                          failures < max_compiler_failures &&
                          !(converged && (right || variants.size() >= max_plan_variants));
    if (right && (*right)->built) {
      found.usable = *right;
      numbers = found.usable->numbers_for(values);
    }
    if (best || (right && !found.usable && !found.wants_variant))
      found.unbuilt = best ? *best : *right;
    return found;
  }

  PlanCache::Answer answer(Candidates found) const {
    if (found.usable)
      return {.plan = std::move(found.usable)};
    return {.compiler_failure = failure, .no_plan_fits = !failure && found.is_final()};
  }

  std::string key;
  /// In the cache's list, unless it has been evicted.
  std::optional<std::list<SequencePtr>::iterator> place;
  std::mutex mutex;
  std::condition_variable prepared;
  /// Whether a thread, or a background task, has the sole right to add and build variants.
  bool preparing = false;
  /// Whether a background task has yet to end.
  bool loading = false;
  bool compiling = false;
  std::vector<std::shared_ptr<ReadyPlan>> variants;
  std::size_t max_variants = max_stored_variants;
  /// Whether the compiler has given the same plan twice, so that asking for a better is useless.
  bool converged = false;
  unsigned misses = 0;
  unsigned failures = 0;
  std::optional<Error> failure;
  ValueProfiler profiler;
  std::vector<Specialization> specializations;
};

PlanCache::PlanCache(std::shared_ptr<Context> context, const EngineOptions &options)
    : context_(std::move(context)), compiler_(options.compiler),
      store_(std::dynamic_pointer_cast<StoredCompiler>(compiler_)),
      default_mode_(options.compile_mode), keep_ir_(options.keep_ir),
      is_thread_safe_(profile_of(context_->device()).is_thread_safe),
      device_digest_(digest_of(context_->device())), compiler_digest_(compiler_->build_id()),
      code_(context_, store_) {}

std::size_t PlanCache::size() const {
  const std::lock_guard lock(mutex_);
  return sequences_.size();
}

bool PlanCache::compiles_in_background() const {
  const std::string_view mode = settings().compile;
  return is_thread_safe_ &&
         (mode == "auto" ? default_mode_ == CompileMode::background : mode == "background");
}

SequencePtr PlanCache::sequence_for(std::string_view key) {
  // Declared first, so that driver objects are released after the lock is.
  std::list<SequencePtr> evicted;
  const std::lock_guard lock(mutex_);
  if (const auto known = by_key_.find(key); known != by_key_.end()) {
    sequences_.splice(sequences_.begin(), sequences_, known->second);
    return sequences_.front();
  }

  while (!sequences_.empty() && sequences_.size() >= settings().memory_cache_entries) {
    by_key_.erase(sequences_.back()->key);
    sequences_.back()->place.reset();
    evicted.splice(evicted.end(), sequences_, std::prev(sequences_.end()));
  }
  const SequencePtr &added = sequences_.emplace_front(std::make_shared<PlanSequence>());
  added->key = key;
  added->place = sequences_.begin();
  by_key_.emplace(added->key, sequences_.begin());
  return added;
}

SequencePtr PlanCache::sequence_for(const Query &query) {
  if (SequencePtr known = query.replay.sequence.lock()) {
    const std::lock_guard lock(mutex_);
    if (known->place) {
      sequences_.splice(sequences_.begin(), sequences_, *known->place);
      return known;
    }
  }
  SequencePtr found = sequence_for(query.encoder(query.replay.bound.request));
  query.replay.sequence = found;
  return found;
}

void PlanCache::preload(const Request &request, const Values &sample,
                        const std::shared_ptr<Demand> &demand) {
  const SequencePtr sequence = sequence_for(encode(request));
  const std::lock_guard lock(sequence->mutex);
  if (!sequence->loading)
    prepare_in_background(sequence, Job(request, sample, demand), Source::disk);
}

PlanCache::Answer PlanCache::find(const Query &query) {
  if (!settings().fusion_caching)
    return find_blocking(std::make_shared<PlanSequence>(), query);
  const SequencePtr sequence = sequence_for(query);
  Answer answer = !query.must_wait && compiles_in_background()
                      ? find_without_waiting(sequence, query)
                      : find_blocking(sequence, query);
  if (answer.plan && !answer.plan->plan.worth_specializing.empty() && !answer.plan->dropped)
    answer.plan = specialize(*sequence, std::move(answer.plan), query);
  return answer;
}

PlanCache::Answer PlanCache::find_blocking(const SequencePtr &sequence, const Query &query) {
  std::unique_lock lock(sequence->mutex);
  Candidates found;
  sequence->prepared.wait(lock, [&] {
    found = sequence->candidates(query.replay.bound.values, query.numbers);
    return found.is_final() || !sequence->preparing;
  });
  if (found.is_final()) {
    count(Counter::memory_hits, found.usable ? 1 : 0);
    return sequence->answer(std::move(found));
  }
  sequence->preparing = true;
  lock.unlock();
  prepare(*sequence, Job(query), Source::compiler);
  lock.lock();
  return sequence->answer(sequence->candidates(query.replay.bound.values, query.numbers));
}

PlanCache::Answer PlanCache::find_without_waiting(const SequencePtr &sequence, const Query &query) {
  const std::lock_guard lock(sequence->mutex);
  Candidates found = sequence->candidates(query.replay.bound.values, query.numbers);
  count(Counter::memory_hits, found.usable ? 1 : 0);
  // Compiling waits for a second miss, so that a sequence which is seen only once costs little.
  if (!found.is_final() && !sequence->compiling) {
    if (sequence->misses++ > 0)
      prepare_in_background(sequence, Job(query), Source::compiler_until_exit);
    else if (!sequence->loading)
      prepare_in_background(sequence, Job(query), Source::disk);
  }
  return sequence->answer(std::move(found));
}

std::shared_ptr<ReadyPlan> PlanCache::specialize(PlanSequence &sequence,
                                                 std::shared_ptr<ReadyPlan> general,
                                                 const Query &query) {
  const Values &values = query.replay.bound.values;
  const auto is_present = [&](const FixedValue &fixed) { return has_value(values, fixed); };
  const std::lock_guard lock(sequence.mutex);
  for (auto &[constants, special, used] : sequence.specializations) {
    if (!std::ranges::all_of(constants, is_present))
      continue;
    const std::lock_guard special_lock(special->mutex);
    auto plan = special->candidates(values, query.numbers).usable;
    if (plan && !plan->dropped && fit_of(plan->plan, query.numbers) == Fit::best) {
      count(Counter::specializations, std::exchange(used, true) ? 0 : 1);
      return plan;
    }
    query.numbers = general->numbers_for(values);
    return general;
  }

  const std::uint64_t launches = settings().specialize_after;
  if (launches == 0 || !is_thread_safe_ || sequence.specializations.size() == max_specializations)
    return general;
  auto stable = sequence.profiler.observe(general->plan.worth_specializing, values, launches);
  if (stable.empty())
    return general;
  Job job(query);
  job.request.constants.insert(job.request.constants.end(), stable.begin(), stable.end());
  const auto special = std::make_shared<PlanSequence>();
  special->max_variants = 1;
  sequence.specializations.push_back({std::move(stable), special});
  const std::lock_guard special_lock(special->mutex);
  prepare_in_background(special, std::move(job), Source::compiler_until_exit);
  return general;
}

/// The caller holds the sequence's lock.
void PlanCache::prepare_in_background(const SequencePtr &sequence, Job job, Source source) {
  const bool loads = source == Source::disk;
  const auto under_way = loads ? &PlanSequence::loading : &PlanSequence::compiling;
  const auto urgency = [demand = job.demand] { return demand ? demand->hotness.load() : 0; };
  job.demand = pending_on(job.demand);
  auto task = [=, cache = weak_from_this(), target = std::weak_ptr(sequence),
               job = std::move(job)] {
    const auto self = cache.lock();
    const auto wanted = target.lock();
    if (!self || !wanted)
      return;
    std::unique_lock lock(wanted->mutex);
    wanted->prepared.wait(lock, [&] { return loads || !wanted->preparing; });
    if (!std::exchange(wanted->preparing, true)) {
      lock.unlock();
      self->prepare(*wanted, job, source);
      lock.lock();
    }
    (*wanted).*under_way = false;
  };
  (*sequence).*under_way = background::post(
      loads ? background::Worker::loader : background::Worker::compiler, std::move(task), urgency);
}

/// Adds and builds variants until one suits the sample, then gives up the right to do so.
void PlanCache::prepare(PlanSequence &sequence, const Job &job, Source source) {
  std::vector<std::int64_t> numbers;
  std::unique_lock lock(sequence.mutex);
  const auto is_too_late = [&] { return source != Source::compiler && background::is_stopping(); };
  for (bool progress = true; progress && !is_too_late();) {
    const Candidates found = sequence.candidates(job.sample, numbers);
    lock.unlock();
    if (found.unbuilt)
      build(*found.unbuilt);
    progress = found.wants_variant && add_variant(sequence, job, source);
    lock.lock();
  }
  sequence.preparing = false;
  sequence.prepared.notify_all();
}

/// Leaves out a plan that kweld-prepare has yet to build.
std::optional<Plan> PlanCache::loadable_plan(const Job &job, std::uint32_t variant) {
  auto stored = store_ && !keep_ir_ ? store_->plan_on_disk(job.request, variant) : std::nullopt;
  if (!stored || (job.demand && code_.lacks_binaries_for(*stored)))
    return std::nullopt;
  count(Counter::disk_hits);
  return stored;
}

bool PlanCache::add_variant(PlanSequence &sequence, const Job &job, Source source) {
  const auto number = static_cast<std::uint32_t>(sequence.variants.size());
  Result<Plan> plan;
  if (auto stored = source == Source::compiler ? std::nullopt : loadable_plan(job, number)) {
    plan = *std::move(stored);
  } else if (source == Source::disk) {
    return false;
  } else {
    FusionJob fusion{job.request, number, job.sample, context_->device(), {}, keep_ir_};
    for (const auto &program : job.programs)
      fusion.programs.push_back(*program);
    plan = job.demand && source != Source::compiler ? preparer::fuse(fusion, *job.demand)
                                                    : compiler_->fuse(fusion);
  }

  const std::lock_guard lock(sequence.mutex);
  if (!plan) {
    ++sequence.failures;
    sequence.failure = plan.error();
    return false;
  }
  sequence.failure.reset();
  for (const auto &earlier : sequence.variants)
    sequence.converged = sequence.converged || encode(earlier->plan) == encode(*plan);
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
