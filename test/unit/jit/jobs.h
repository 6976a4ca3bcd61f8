#pragma once

#include "runtime/model/request.h"
#include "test/unit/jit/support.h"

namespace kweld::test::jit {

inline constexpr const char *adding_kernel =
    "kernel void k(global float *p) { p[get_global_id(0)] += 1; }";

/// Two launches of the kernel `k`, on one buffer.
inline FusionJob two_launch_job(const std::string &source) {
  const auto program = std::make_shared<const Program>(source_program(source));
  const Launch launch{
      .kernel = std::make_shared<Kernel>(program, digest_of(*program), "k"),
      .range = {.global = {64, 1, 1}},
      .arguments = {{.kind = ArgumentKind::pointer, .memory = std::make_shared<Memory>(256)}}};
  Device device = pocl_device();
  device.max_group_size = 256;
  device.max_group_extent = {256, 256, 256};
  BoundRequest bound;
  describe({{launch, launch}}, digest_of(device), {}, bound);
  return {
      .request = bound.request, .sample = bound.values, .device = device, .programs = {*program}};
}

} // namespace kweld::test::jit
