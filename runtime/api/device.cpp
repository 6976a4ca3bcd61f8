#include "runtime/api/device_state.h"
#include "runtime/api/errors.h"
#include "runtime/api/internals.h"
#include "runtime/devices/devices.h"

#include <list>

namespace kweld {
namespace detail {

device_state &device_state::of(const std::shared_ptr<DriverDevice> &driver) {
  // Never destroyed: a user's static objects may need them, and drivers unload in any order.
  static auto &states = *new std::list<device_state>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  for (device_state &state : states)
    if (state.driver_ == driver)
      return state;
  return states.emplace_back(driver);
}

const std::shared_ptr<Engine> &device_state::engine() {
  const std::lock_guard lock(mutex_);
  if (!engine_)
    engine_ = Engine::create(checked(driver_->make_context()));
  return engine_;
}

void device_state::add(const std::shared_ptr<Stream> &stream) {
  const std::lock_guard lock(mutex_);
  std::erase_if(streams_, [](const auto &known) { return known.expired(); });
  streams_.push_back(stream);
}

std::vector<std::shared_ptr<Stream>> device_state::streams() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Stream>> live;
  for (const auto &known : streams_)
    if (auto stream = known.lock())
      live.push_back(std::move(stream));
  return live;
}

} // namespace detail

device::device(device_selector selector)
    : device(detail::device_state::of(detail::checked(
          selector.text.empty() ? default_device() : select_device(selector.text)))) {}

std::vector<device> device::get_devices() {
  std::vector<device> all;
  for (const BackendDevices &offer : list_devices())
    if (offer.devices)
      for (const auto &driver : *offer.devices)
        all.push_back(device(detail::device_state::of(driver)));
  return all;
}

backend device::get_backend() const {
  return state_->description().backend == "level_zero" ? backend::level_zero : backend::opencl;
}

bool device::has(aspect wanted) const {
  switch (wanted) {
  case aspect::cpu:
    return state_->description().kind == DeviceKind::cpu;
  case aspect::gpu:
    return state_->description().kind == DeviceKind::gpu;
  case aspect::fp16:
    return has_extension("cl_khr_fp16");
  case aspect::fp64:
    return has_extension("cl_khr_fp64");
  case aspect::usm_device_allocations:
    return state_->engine()->context().supports(MemoryKind::device);
  case aspect::usm_host_allocations:
    return state_->engine()->context().supports(MemoryKind::host);
  case aspect::usm_shared_allocations:
    return state_->engine()->context().supports(MemoryKind::shared);
  }
  return false;
}

bool device::has_extension(std::string_view name) const {
  const std::string all = " " + state_->description().extensions + " ";
  return !name.empty() && all.find(" " + std::string(name) + " ") != std::string::npos;
}

std::string device::query(info::device::name) const { return state_->description().name; }

std::string device::query(info::device::driver_version) const {
  return state_->description().driver_version;
}

std::uint32_t device::query(info::device::max_compute_units) const {
  return state_->description().compute_units;
}

std::size_t device::query(info::device::max_work_group_size) const {
  return state_->description().max_group_size;
}

std::uint64_t device::query(info::device::local_mem_size) const {
  return state_->description().local_memory_bytes;
}

std::uint64_t device::query(info::device::global_mem_size) const {
  return state_->driver().global_memory_bytes();
}

bool device::query(info::device::supports_fusion) const {
  return state_->description().format != CodeFormat::none;
}

} // namespace kweld
