#include "runtime/backends/devices.h"
#include "runtime/frontends/api/device_state.h"
#include "runtime/frontends/api/errors.h"
#include "runtime/frontends/api/internals.h"

namespace kweld {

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
