#pragma once

#include "runtime/compile/compiler.h"
#include "runtime/model/protocol.h"

#include <atomic>
#include <memory>

namespace kweld {

struct ServiceOptions {
  /// Empty for the kweld-jit that came with this library.
  std::string executable;
  /// For one request.
  std::chrono::milliseconds time_limit{60'000};
  /// For one process, in bytes. 0 is none.
  std::uint64_t memory_limit = 0;
  /// The most requests that are compiled side by side.
  std::size_t processes = 1;
  /// Where a request that crashes the compiler is kept. Empty for nowhere.
  std::string capture_folder;
};

struct Settings;
ServiceOptions service_options(const Settings &settings);

/// The client of kweld-jit. It starts processes as requests need them. Equal requests that overlap
/// in time are compiled once, and one that crashed or hung a compiler is not sent again.
class ServiceCompiler final : public Compiler {
public:
  explicit ServiceCompiler(ServiceOptions options);
  ~ServiceCompiler() override;

  [[nodiscard]] Digest build_id() const override { return protocol::compiler_build_id(); }
  Result<Inspection> inspect(const Program &program, const Device &device) override;
  Result<DeviceCode> translate(const Program &program, const Device &device) override;
  Result<Plan> fuse(const FusionJob &job) override;

  /// Sends a captured request, and returns the encoded answer.
  Result<std::string> replay(const protocol::Message &request);

  /// Fails the requests under way, and all later ones. For a program that is ending.
  void shut_down();

private:
  class Pool;
  Pool &pool();

  ServiceOptions options_;
  std::atomic<Pool *> pool_;
};

/// With the options of `settings()`.
std::shared_ptr<ServiceCompiler> make_service_compiler();

} // namespace kweld
