#include "runtime/execute/engine.h"

#include "runtime/compile/default_compiler.h"
#include "runtime/config/stats.h"
#include "runtime/execute/plan_cache.h"

namespace kweld {

std::shared_ptr<Engine> Engine::create(std::shared_ptr<Context> context, EngineOptions options) {
  return std::make_shared<Engine>(std::move(context), std::move(options));
}

Engine::Engine(std::shared_ptr<Context> context, EngineOptions options)
    : context_(std::move(context)), options_(std::move(options)) {
  write_stats_at_exit();
  if (!options_.compiler)
    options_.compiler = default_compiler();
  plans_ = std::make_shared<PlanCache>(context_, options_);
}

} // namespace kweld
