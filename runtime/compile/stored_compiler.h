#pragma once

#include "cache/tiered_store.h"
#include "runtime/compile/compiler.h"
#include "runtime/model/encoding.h"

namespace kweld {

/// A compiler that answers from the disk and the shared store when it can, and keeps there what
/// the service compiles. A store that fails costs one warning, never an error. It counts
/// compilations and the plans found in each store.
class StoredCompiler final : public Compiler {
public:
  StoredCompiler(std::shared_ptr<Compiler> service, std::shared_ptr<cache::TieredStore> store)
      : service_(std::move(service)), store_(std::move(store)) {}

  [[nodiscard]] Digest build_id() const override { return service_->build_id(); }
  Result<Inspection> inspect(const Program &program, const Device &device) override;
  Result<DeviceCode> translate(const Program &program, const Device &device) override;
  Result<Plan> fuse(const FusionJob &job) override;

  /// These wait for neither the compiler nor the network, and count nothing.
  template <class T> std::optional<T> load(const Digest &key) {
    const std::optional<std::string> payload = store_->load(key);
    T value{};
    if (!payload || !Decoder(*payload).read_whole(value))
      return std::nullopt;
    return value;
  }
  std::optional<Plan> plan_on_disk(const Request &request, std::uint32_t variant);
  std::optional<Inspection> inspection_on_disk(const Program &program, const Device &device);

  /// What the device's driver built from `code`. These stay on the disk: machines that describe
  /// their devices alike may still differ in their instruction sets.
  std::optional<std::string> load_binary(const Device &device, const DeviceCode &code);
  void save_binary(const Device &device, const DeviceCode &code, std::string binary);

  [[nodiscard]] cache::TieredStore &store() const { return *store_; }

private:
  std::shared_ptr<Compiler> service_;
  std::shared_ptr<cache::TieredStore> store_;
};

struct Settings;

/// The stores that the settings name, whether or not caching is on.
cache::Options cache_options(const Settings &settings);

/// Puts the stores of `settings()` in front of `service`. With caching off there are none.
std::shared_ptr<StoredCompiler> make_stored_compiler(std::shared_ptr<Compiler> service);

} // namespace kweld
