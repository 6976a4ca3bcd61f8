#include "test/unit/engine/rig.h"

#include "runtime/backends/devices.h"
#include "runtime/compile/background.h"
#include "runtime/config/settings.h"
#include "runtime/execute/build_program.h"
#include "runtime/execute/launches.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace kweld::test {
namespace {

constexpr const char *rig_source = R"(
  kernel void add(global int *x, int k) { x[get_global_id(0)] += k; }
  typedef struct { char tag; global int *x; } Holder;
  kernel void add_through(Holder holder) { holder.x[get_global_id(0)] += holder.tag; })";

constexpr const char *welded_source = R"(
  kernel void add_below(global int *x, int k, long n) {
    if (get_global_id(0) < n) x[get_global_id(0)] += k;
  })";

Plan welded_additions(const Request &request) {
  Plan plan;
  Formula sum = add_formula(plan, {FormulaOp::constant});
  const Formula zero = sum;
  for (const LaunchShape &launch : request.launches) {
    const Formula k = add_formula(plan, {FormulaOp::load, launch.arguments[1].value.position, 4});
    sum = add_formula(plan, {FormulaOp::add, sum, k});
  }
  const Formula size = add_formula(plan, {FormulaOp::load, request.launches[0].global_at, 8});

  Step &step = plan.steps.emplace_back();
  step.launches.resize(request.launches.size());
  std::iota(step.launches.begin(), step.launches.end(), 0);
  step.fused = {.code = {CodeFormat::spirv, welded_source},
                .entry = "add_below",
                .arguments = {{SourceKind::memory, 0},
                              {SourceKind::formula, sum, 4},
                              {SourceKind::formula, size, 8}},
                .global = {size, zero, zero},
                .bytes_saved = zero};
  return plan;
}

} // namespace

/// Passes everything on to the driver, but builds device code as source.
class SourceContext final : public Context {
public:
  [[nodiscard]] const Device &device() const override { return description; }
  [[nodiscard]] bool accepts(const Program &program) const override {
    return real_->accepts(program);
  }
  Result<std::shared_ptr<Module>> build(const Program &program) override {
    return real_->build(program);
  }
  Result<std::shared_ptr<Module>> load(const DeviceCode &code) override {
    KWELD_ASSIGN(auto module, real_->build({.units = {{.code = code.bytes}}}));
    const std::lock_guard lock(mutex_);
    loaded_.push_back(module);
    return module;
  }
  Result<std::shared_ptr<Module>> load_binary(std::string_view binary,
                                              const std::string &options) override {
    return real_->load_binary(binary, options);
  }
  [[nodiscard]] bool supports(MemoryKind kind) const override { return real_->supports(kind); }
  Result<std::shared_ptr<Allocation>> allocate(MemoryKind kind, std::uint64_t size) override {
    return real_->allocate(kind, size);
  }
  Result<std::shared_ptr<DriverQueue>> make_queue(const QueueProperties &properties) override {
    return real_->make_queue(properties);
  }

  [[nodiscard]] std::size_t live_modules() {
    const std::lock_guard lock(mutex_);
    return std::ranges::count(loaded_, false, &std::weak_ptr<Module>::expired);
  }

private:
  static std::shared_ptr<Context> shared_context() {
    // PoCL is slow to set up again after its last context has gone.
    static const auto &context = *new auto(must(must(select_device("opencl:cpu"))->make_context()));
    return context;
  }

  std::shared_ptr<Context> real_ = shared_context();
  std::mutex mutex_;
  std::vector<std::weak_ptr<Module>> loaded_;

public:
  Device description = real_->device();
};

ScopedSetting::ScopedSetting(const std::string &variable, const std::string &value) {
  variable_.emplace(variable, value);
  reload_settings();
}

ScopedSetting::~ScopedSetting() {
  variable_.reset();
  reload_settings();
}

Result<Inspection> ScriptedCompiler::inspect(const Program &, const Device &) {
  if (inspection_failure)
    return tl::unexpected(*inspection_failure);
  const KernelSignature add{"add",
                            {{"x", "int*", ParameterKind::global_pointer},
                             {"k", "int", ParameterKind::value, ValueClass::integer, 4}}};
  const KernelSignature add_through{
      "add_through",
      {{"holder", "Holder", ParameterKind::value, ValueClass::aggregate, 16, {{0, 1}, {8, 8}}}}};
  return Inspection{{add, add_through}, {includes}};
}

Result<DeviceCode> ScriptedCompiler::translate(const Program &, const Device &) {
  return DeviceCode{CodeFormat::spirv, rig_source};
}

Result<Plan> ScriptedCompiler::fuse(const FusionJob &job) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(job);
  }
  const Request &request = job.request;
  const bool weldable =
      request.memories.size() == 1 &&
      std::ranges::all_of(request.launches, [](auto &l) { return l.kernel == "add"; });
  Plan plan = weldable ? welded_additions(request) : unfused_plan(request.launches.size());
  if (amend)
    KWELD_TRY(amend(job, plan));
  KWELD_TRY(check_plan(plan, request));
  return plan;
}

std::vector<FusionJob> ScriptedCompiler::jobs() const {
  const std::lock_guard lock(mutex_);
  return jobs_;
}

Formula add_formula(Plan &plan, FormulaNode node) {
  plan.formulas.push_back(node);
  return plan.formulas.size() - 1;
}

void guard_size(const FusionJob &job, Plan &plan, bool required) {
  const FormulaNode load{FormulaOp::load, job.request.launches[0].global_at, 8};
  const Formula sample = add_formula(plan, {.number = evaluate(load, {}, job.sample)});
  const Formula size = add_formula(plan, load);
  plan.guards.push_back({add_formula(plan, {FormulaOp::equal, size, sample}), required});
}

Program rig_program() { return {.units = {{.code = rig_source}}}; }

Rig::Rig(EngineOptions options, QueueProperties properties)
    : context(std::make_shared<SourceContext>()) {
  options.compiler = compiler;
  engine = Engine::create(context, std::move(options));
  queue = make_queue(properties);
  program = must(build_program(engine, rig_program()));
  add_kernel = must(program->kernel("add"));
}

Rig::~Rig() {
  background::drain();
  if (queue)
    std::ignore = queue->finish();
}

std::shared_ptr<Queue> Rig::make_queue(QueueProperties properties,
                                       Queue::IssueHandler on_request) const {
  return Queue::create(engine, must(context->make_queue(properties)), std::move(on_request));
}

std::shared_ptr<Allocation> Rig::zeros(std::uint64_t count, MemoryKind kind) {
  auto memory = must(context->allocate(kind, count * sizeof(int)));
  must(queue->submit(fill_launch(memory, 0, memory->size(), std::string(1, '\0'))));
  must(queue->driver()->finish());
  return memory;
}

Launch Rig::add(const std::shared_ptr<Allocation> &x, int k) const {
  return {.kernel = add_kernel,
          .range = {.global = {x->size() / sizeof(int), 1, 1}},
          .arguments = {{.kind = ArgumentKind::pointer, .memory = x},
                        {.bytes = std::string(reinterpret_cast<const char *>(&k), sizeof(k))}}};
}

EventPtr Rig::record(Launch launch, std::vector<EventPtr> after) const {
  EventPtr done;
  must(queue->record(launch, {after, &done}));
  return done;
}

Result<> Rig::fuse_additions(const std::shared_ptr<Allocation> &x, int launches, int k) const {
  for (int i = 0; i < launches; ++i)
    record(add(x, k));
  return queue->fuse();
}

int Rig::value_of(const std::shared_ptr<Allocation> &x) const {
  std::vector<int> values(x->size() / sizeof(int));
  must(queue->driver()->finish());
  must(queue->read(values.data(), *x, 0, x->size()));
  must(queue->driver()->finish());
  REQUIRE(std::ranges::count(values, values[0]) == std::ssize(values));
  return values[0];
}

Device &Rig::device() const { return context->description; }

std::size_t Rig::live_modules() const { return context->live_modules(); }

} // namespace kweld::test
