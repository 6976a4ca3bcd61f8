#include "runtime/record/session.h"

#include "runtime/model/encoding.h"
#include "runtime/model/profile.h"
#include "runtime/record/command.h"
#include "runtime/record/mode.h"

namespace kweld::record {
namespace {

bool is_shared_usm(const Storage &storage) {
  return storage.is_usm && storage.kind == MemoryKind::shared;
}

} // namespace

void Session::start(std::shared_ptr<Context> context, std::uint64_t device_bytes) {
  global_memory_bytes = device_bytes;
  if (!profile_of(context->device()).is_thread_safe)
    met_thread_unsafe_driver = true;
  observer = std::make_shared<BatchObserver>(context);
  engine = Engine::create(std::move(context), {.compile_mode = CompileMode::background,
                                               .observer = observer,
                                               .keep_ir = settings().explain == "ir"});
  traces = std::make_unique<TraceLibrary>(engine, !holds_every_launch());
  // An argument passed by value may hold the address of any of these.
  for (const auto &[address, storage] : pointers)
    adopt(*storage);
}

/// The key leaves out included files, which may not be known yet.
std::uint64_t Session::open_traces(const Program &program) {
  std::uint64_t key = 0;
  for (const TranslationUnit &unit : program.units)
    key = 31 * key + std::hash<std::string>()(unit.code) +
          std::hash<std::string>()(unit.options + encode(unit.specializations));
  traces->open(key);
  return key;
}

void Session::add_pointer(Storage storage) {
  const Lock lock(*this);
  storage.session = this;
  allocated_bytes += storage.size;
  shared_usm_count_ += is_shared_usm(storage) ? 1 : 0;
  auto &known = pointers[reinterpret_cast<std::uintptr_t>(storage.address)];
  known = std::make_shared<Storage>(std::move(storage));
  if (engine)
    adopt(*known);
}

void Session::forget_pointer(const void *address, bool unreachable, std::string_view call) {
  const Lock lock(*this);
  const auto node = pointers.extract(reinterpret_cast<std::uintptr_t>(address));
  if (node && unreachable)
    node.mapped()->references = 0;
  flush_all(call);
  if (!node)
    return;
  allocated_bytes -= node.mapped()->size;
  shared_usm_count_ -= is_shared_usm(*node.mapped()) ? 1 : 0;
  if (node.mapped()->allocation)
    engine->addresses().remove(address);
}

std::optional<Region> Session::region_at(const void *address, std::size_t size) const {
  const auto where = reinterpret_cast<std::uintptr_t>(address);
  const auto after = pointers.upper_bound(where);
  if (after == pointers.begin())
    return std::nullopt;
  const auto &[start, storage] = *std::prev(after);
  return part_of(*storage, where - start, size);
}

bool Session::issues_only_in_calls() const {
  return (shared_usm_count_ > 0 && is_discrete) || met_thread_unsafe_driver;
}

void Session::flush_all(std::string_view cause) {
  while (!holding.empty() && holding.back()->flush(cause)) {
  }
  await_finished();
}

void Session::await_finished() {
  // A failure has been, or will be, reported to whoever issued or waited for the batch.
  if (finished_batch)
    after_unlock.emplace_back([batch = finished_batch] { std::ignore = batch->wait(); });
}

Lock::Lock(Session &session) : session_(session) {
  session_.mutex_.lock();
  ++session_.lock_depth_;
}

Lock::~Lock() {
  if (--session_.lock_depth_ > 0 || (session_.after_unlock.empty() && session_.retired.empty())) {
    session_.mutex_.unlock();
    return;
  }
  const auto retired = std::exchange(session_.retired, {});
  const auto after_unlock = std::exchange(session_.after_unlock, {});
  session_.mutex_.unlock();
  for (const auto &action : after_unlock)
    action();
}

} // namespace kweld::record
