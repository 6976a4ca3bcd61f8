#include "runtime/compile/service_compiler.h"

#include "runtime/compile/compiler_process.h"
#include "runtime/compile/stored_compiler.h"
#include "runtime/config/settings.h"
#include "runtime/model/capture.h"
#include "runtime/model/encoding.h"

#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <unistd.h>

namespace kweld {
namespace {

using protocol::Message;
using protocol::MessageKind;

constexpr std::size_t max_captures = 16;
constexpr std::size_t max_remembered_failures = 4096;

void remove_old_captures(const std::string &folder) {
  namespace fs = std::filesystem;
  std::error_code error;
  std::multimap<fs::file_time_type, fs::path> by_age;
  for (fs::directory_iterator file(folder, error), end; file != end; file.increment(error))
    if (file->path().extension() == ".capture")
      by_age.emplace(file->last_write_time(error), file->path());
  for (; by_age.size() >= max_captures; by_age.erase(by_age.begin()))
    fs::remove(by_age.begin()->second, error);
}

/// Returns `failure`, and where the capture is if it could be written.
std::string leave_capture(const std::string &folder, const Digest &key, const Message &request,
                          const std::string &failure) {
  if (folder.empty() || !make_private_directory(folder))
    return failure;
  remove_old_captures(folder);
  const std::string path = folder + "/" + key.hex().substr(0, 16) + ".capture";
  if (!write_file_atomically(path,
                             encode_capture({protocol::compiler_build_id(), failure, request})))
    return failure;
  return failure + " (to reproduce: kweld replay " + path + ")";
}

template <class T> Result<T> decode_answer(const Result<std::string> &answer) {
  KWELD_TRY(answer);
  if (Result<T> value = decode<T>(*answer))
    return value;
  return fail(ErrorKind::compiler_unavailable, "kweld-jit sent a damaged answer");
}

} // namespace

class ServiceCompiler::Pool {
public:
  explicit Pool(const ServiceOptions &options) : options_(options) {}

  [[nodiscard]] bool is_inherited() const { return owner_ != getpid(); }

  Result<std::string> ask(const Digest &key, const Message &request) {
    if (request.payload.size() > protocol::max_payload_bytes)
      return fail(ErrorKind::unsupported, "the programs are too large for the compiler");
    std::unique_lock lock(mutex_);
    if (const auto failure = fatal_.find(key); failure != fatal_.end())
      return fail(ErrorKind::compiler_unavailable, failure->second);
    auto &entry = under_way_[key];
    if (const std::shared_ptr<Outcome> shared = entry) {
      changed_.wait(lock, [&] { return shared->has_value(); });
      return **shared;
    }
    const std::shared_ptr<Outcome> outcome = entry = std::make_shared<Outcome>();
    *outcome = compile(key, request, lock);
    under_way_.erase(key);
    changed_.notify_all();
    return **outcome;
  }

  void shut_down() {
    const std::lock_guard lock(mutex_);
    shut_down_ = true;
    idle_.clear();
    for (const CompilerProcess *process : busy_)
      process->interrupt();
  }

private:
  using Outcome = std::optional<Result<std::string>>;

  Result<std::unique_ptr<CompilerProcess>> take_process() {
    if (shut_down_)
      return fail(ErrorKind::compiler_unavailable, "the program is ending");
    if (idle_.empty())
      return CompilerProcess::start(options_.executable.empty() ? find_compiler_executable()
                                                                : options_.executable,
                                    options_.memory_limit);
    std::unique_ptr<CompilerProcess> process = std::move(idle_.back());
    idle_.pop_back();
    return process;
  }

  Result<std::string> compile(const Digest &key, const Message &request,
                              std::unique_lock<std::mutex> &lock) {
    changed_.wait(lock, [this] { return busy_.size() < options_.processes; });
    for (;;) {
      const bool was_idle = !idle_.empty();
      auto process = take_process();
      if (!process)
        return fail(ErrorKind::compiler_unavailable, process.error().message);
      busy_.insert(process->get());
      lock.unlock();
      auto reply = (*process)->ask(request, options_.time_limit);
      lock.lock();
      busy_.erase(process->get());
      if (reply) {
        idle_.push_back(*std::move(process));
        return outcome_of(*std::move(reply));
      }
      auto &[cause, why] = reply.error();
      if (cause == FailureCause::by_request) {
        if (fatal_.size() == max_remembered_failures)
          fatal_.erase(fatal_.begin());
        why = fatal_[key] = leave_capture(options_.capture_folder, key, request, why);
      }
      if (cause != FailureCause::before_request || !was_idle)
        return fail(ErrorKind::compiler_unavailable, why);
    }
  }

  const ServiceOptions &options_;
  const pid_t owner_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<CompilerProcess>> idle_;
  std::set<const CompilerProcess *> busy_;
  std::map<Digest, std::shared_ptr<Outcome>> under_way_;
  std::map<Digest, std::string> fatal_;
  bool shut_down_ = false;
};

ServiceCompiler::ServiceCompiler(ServiceOptions options)
    : options_(std::move(options)), pool_(new Pool(options_)) {}

ServiceCompiler::~ServiceCompiler() { delete &pool(); }

/// After a fork, the threads that held the pool's lock and requests are gone, so it is abandoned.
ServiceCompiler::Pool &ServiceCompiler::pool() {
  Pool *current = pool_;
  if (!current->is_inherited())
    return *current;
  auto fresh = std::make_unique<Pool>(options_);
  return pool_.compare_exchange_strong(current, fresh.get()) ? *fresh.release() : *current;
}

void ServiceCompiler::shut_down() { pool().shut_down(); }

Result<std::string> ServiceCompiler::replay(const Message &request) {
  return pool().ask(digest_of(encode(request)), request);
}

Result<Inspection> ServiceCompiler::inspect(const Program &program, const Device &device) {
  std::error_code removed;
  const protocol::ProgramJob job{program, device, std::filesystem::current_path(removed)};
  KWELD_ASSIGN(auto inspection,
               decode_answer<Inspection>(replay({MessageKind::inspect, encode(job)})));
  if (inspection.includes.size() != program.units.size())
    return fail(ErrorKind::compiler_unavailable, "kweld-jit sent a damaged answer");
  return inspection;
}

Result<DeviceCode> ServiceCompiler::translate(const Program &program, const Device &device) {
  return decode_answer<DeviceCode>(
      replay({MessageKind::translate, encode(protocol::ProgramJob{program, device, ""})}));
}

Result<Plan> ServiceCompiler::fuse(const FusionJob &job) {
  const Digest key = digest_of(encode(plan_key(job.request, job.variant)) + encode(job.keep_ir));
  KWELD_ASSIGN(auto plan, decode_answer<Plan>(pool().ask(key, {MessageKind::fuse, encode(job)})));
  if (const Result<> sound = check_plan(plan, job.request); !sound)
    return fail(ErrorKind::compiler_unavailable,
                "kweld-jit sent a bad plan: " + sound.error().message);
  return plan;
}

ServiceOptions service_options(const Settings &settings) {
  constexpr std::uint64_t one_day_in_ms = 86'400'000;
  const std::string cache = cache_options(settings).directory;
  const std::uint64_t timeout = settings.jit_timeout;
  return {
      settings.jit,
      std::chrono::milliseconds(timeout == 0 ? one_day_in_ms : std::min(timeout, one_day_in_ms)),
      settings.jit_memory,
      settings.jit_processes != 0 ? settings.jit_processes
                                  : std::clamp(std::thread::hardware_concurrency(), 2U, 8U),
      cache.empty() ? "" : cache + "/captures"};
}

std::shared_ptr<ServiceCompiler> make_service_compiler() {
  return std::make_shared<ServiceCompiler>(service_options(settings()));
}

} // namespace kweld
