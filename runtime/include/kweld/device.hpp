#pragma once

#include <kweld/exception.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kweld {
namespace detail {
class device_state;
} // namespace detail

enum class backend { opencl, level_zero };

enum class aspect {
  cpu,
  gpu,
  fp16,
  fp64,
  usm_device_allocations,
  usm_host_allocations,
  usm_shared_allocations,
};

namespace info::device {
struct name {};
struct driver_version {};
struct max_compute_units {};
struct max_work_group_size {};
struct local_mem_size {};
struct global_mem_size {};
struct supports_fusion {};
} // namespace info::device

/// Names a device as KWELD_DEVICE does: "gpu", "opencl:cpu", "level_zero:0". With no text it
/// follows that variable, and else takes the best GPU, or the CPU.
struct device_selector {
  std::string_view text;
};

inline constexpr device_selector default_selector_v{};
inline constexpr device_selector cpu_selector_v{"cpu"};
inline constexpr device_selector gpu_selector_v{"gpu"};

/// All queues, programs and memory of one device share one context and one fusion cache.
class KWELD_API device {
public:
  /// Throws `errc::runtime`, saying what there is, if no device matches.
  explicit device(device_selector selector = default_selector_v);

  /// Takes the device with the highest score that is not negative.
  template <std::invocable<const device &> Selector>
  explicit device(const Selector &score) : state_(nullptr) {
    int best = -1;
    for (const device &candidate : get_devices())
      if (const int points = score(candidate); points > best) {
        best = points;
        state_ = candidate.state_;
      }
    if (state_ == nullptr)
      throw exception(errc::runtime, "the selector rejects every device");
  }

  static std::vector<device> get_devices();

  [[nodiscard]] backend get_backend() const;
  [[nodiscard]] bool has(aspect wanted) const;
  [[nodiscard]] bool has_extension(std::string_view name) const;
  [[nodiscard]] bool is_cpu() const { return has(aspect::cpu); }
  [[nodiscard]] bool is_gpu() const { return has(aspect::gpu); }
  template <class Descriptor> [[nodiscard]] auto get_info() const { return query(Descriptor{}); }

  bool operator==(const device &) const = default;

private:
  friend detail::internals;
  explicit device(detail::device_state &state) : state_(&state) {}

  [[nodiscard]] std::string query(info::device::name) const;
  [[nodiscard]] std::string query(info::device::driver_version) const;
  [[nodiscard]] std::uint32_t query(info::device::max_compute_units) const;
  [[nodiscard]] std::size_t query(info::device::max_work_group_size) const;
  [[nodiscard]] std::uint64_t query(info::device::local_mem_size) const;
  [[nodiscard]] std::uint64_t query(info::device::global_mem_size) const;
  [[nodiscard]] bool query(info::device::supports_fusion) const;

  detail::device_state *state_;
};

} // namespace kweld
