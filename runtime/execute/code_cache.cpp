#include "runtime/execute/code_cache.h"

#include "runtime/compile/background.h"
#include "runtime/compile/stored_compiler.h"
#include "runtime/config/settings.h"
#include "runtime/config/stats.h"
#include "runtime/model/profile.h"

namespace kweld {

void LoadedCode::save_binary(DriverEvent *first_launch) {
  if (!unsaved_.exchange(false))
    return;
  if (first_launch)
    background::post_after(background::Worker::writer, *first_launch, std::move(save_));
  else
    std::exchange(save_, nullptr)();
}

std::shared_ptr<LoadedCode> CodeCache::entry_for(const DeviceCode &code) {
  const Digest key = digest_of(encode(code));
  const std::lock_guard lock(mutex_);
  auto entry = entries_[key].lock();
  if (!entry) {
    entries_[key] = entry = std::make_shared<LoadedCode>();
    std::erase_if(entries_, [](const auto &each) { return each.second.expired(); });
  }
  return entry;
}

bool CodeCache::keeps_binaries() const { return settings().fusion_caching && store_; }

bool CodeCache::lacks_binaries_for(const Plan &plan) const {
  return std::ranges::any_of(plan.steps, [&](const Step &step) {
    return step.fused && keeps_binaries() &&
           !store_->load_binary(context_->device(), step.fused->code);
  });
}

Result<std::shared_ptr<LoadedCode>> CodeCache::load(const DeviceCode &code) {
  const bool caching = settings().fusion_caching;
  auto entry = caching ? entry_for(code) : std::make_shared<LoadedCode>();
  const std::lock_guard lock(entry->building_);
  if (entry->module_)
    return entry;

  const bool storable = keeps_binaries();
  const Device &device = context_->device();
  const bool has_binaries = profile_of(device).has_binaries;
  const auto binary = storable ? store_->load_binary(device, code) : std::nullopt;
  if (binary && has_binaries)
    entry->module_ = context_->load_binary(*binary, code.build_options).value_or(nullptr);
  if (entry->module_)
    return entry;

  count(Counter::driver_builds);
  KWELD_ASSIGN(entry->module_, context_->load(code));
  if (storable && (has_binaries || !binary)) {
    // Without a binary, a note says that the driver's own cache has been filled.
    entry->save_ = [store = store_, module = entry->module_, device, code, has_binaries] {
      if (auto built = has_binaries ? module->binary() : Result<std::string>("built"))
        store->save_binary(device, code, *std::move(built));
    };
    entry->unsaved_ = true;
  }
  return entry;
}

} // namespace kweld
