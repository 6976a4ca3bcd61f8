#pragma once

#include "runtime/compile/demand.h"
#include "runtime/execute/engine_options.h"
#include "runtime/execute/ready_plan.h"
#include "runtime/execute/replay.h"
#include "runtime/model/encoding.h"

#include <list>

namespace kweld {

/// The most sets of stable values that are compiled in for one request.
inline constexpr std::size_t max_specializations = 2;
/// After this many failures of the compiler, a request stays unfused.
inline constexpr unsigned max_compiler_failures = 3;

using SequencePtr = std::shared_ptr<PlanSequence>;

/// The plans in memory for one engine: the most recently used requests, each with its variants.
/// One thread at a time compiles for a request, and no lock is held while it does.
class PlanCache : public std::enable_shared_from_this<PlanCache> {
public:
  struct Query {
    const Batch &batch;
    /// Its request is the batch's, and so is its sequence unless that is null.
    Replay &replay;
    Encoder &encoder;
    /// Receives the formulas of the plan that is found.
    std::vector<std::int64_t> &numbers;
    /// Waits for the compiler, whatever the settings say.
    bool must_wait = false;
  };

  struct Answer {
    /// Null if the batch must run unfused.
    std::shared_ptr<ReadyPlan> plan;
    /// Why there is none. With neither, it is still to be compiled.
    std::optional<Error> compiler_failure;
    bool no_plan_fits = false;
  };

  PlanCache(std::shared_ptr<Context> context, const EngineOptions &options);

  [[nodiscard]] const Digest &device_digest() const { return device_digest_; }
  [[nodiscard]] const Digest &compiler_digest() const { return compiler_digest_; }
  [[nodiscard]] CodeCache &code() { return code_; }
  [[nodiscard]] std::size_t size() const;

  Answer find(const Query &query);
  /// Loads in the background what the disk has for a request that is expected.
  void preload(const Request &request, const Values &sample, const std::shared_ptr<Demand> &demand);

private:
  struct Job;
  enum class Source : std::uint8_t { disk, compiler, compiler_until_exit };

  [[nodiscard]] bool compiles_in_background() const;
  SequencePtr sequence_for(std::string_view key);
  SequencePtr sequence_for(const Query &query);
  Answer find_blocking(const SequencePtr &sequence, const Query &query);
  Answer find_without_waiting(const SequencePtr &sequence, const Query &query);
  std::shared_ptr<ReadyPlan> specialize(PlanSequence &sequence, std::shared_ptr<ReadyPlan> general,
                                        const Query &query);

  void prepare_in_background(const SequencePtr &sequence, Job job, Source source);
  void prepare(PlanSequence &sequence, const Job &job, Source source);
  bool add_variant(PlanSequence &sequence, const Job &job, Source source);
  std::optional<Plan> loadable_plan(const Job &job, std::uint32_t variant);
  void build(ReadyPlan &ready);

  std::shared_ptr<Context> context_;
  std::shared_ptr<Compiler> compiler_;
  std::shared_ptr<StoredCompiler> store_;
  CompileMode default_mode_;
  bool keep_ir_;
  bool is_thread_safe_;
  Digest device_digest_;
  Digest compiler_digest_;
  CodeCache code_;

  mutable std::mutex mutex_;
  /// The most recently used first.
  std::list<SequencePtr> sequences_;
  std::unordered_map<std::string_view, std::list<SequencePtr>::iterator> by_key_;
};

} // namespace kweld
