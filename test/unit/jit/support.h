#pragma once

#include "runtime/model/device.h"
#include "runtime/model/program.h"
#include "support/result.h"
#include "test/support/support.h"

#include <catch2/catch_test_macros.hpp>

#include <stdexcept>

namespace kweld::test::jit {

/// The value. Throws the error's message, so that other threads may use it too.
template <class T> T value_of(Result<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>)
    return *std::move(result);
}

inline bool contains(std::string_view text, std::string_view words) {
  return text.find(words) != std::string::npos;
}

template <class T>
void check_error(const Result<T> &result, ErrorKind kind, const std::string &words) {
  INFO("expected an error with: " << words);
  REQUIRE_FALSE(result.has_value());
  INFO(result.error().message);
  CHECK(result.error().kind == kind);
  CHECK(contains(result.error().message, words));
}

inline Device pocl_device() {
  return {.backend = "opencl",
          .platform = "Portable Computing Language",
          .kind = DeviceKind::cpu,
          .format = CodeFormat::spirv,
          .format_version = 14,
          .opencl_version = 300,
          .extensions =
              "cl_khr_fp64 __opencl_c_generic_address_space __opencl_c_atomic_scope_device "
              "__opencl_c_atomic_order_seq_cst"};
}

inline Device nvidia_device() {
  return {.backend = "opencl",
          .platform = "NVIDIA CUDA",
          .kind = DeviceKind::gpu,
          .vendor_id = 0x10de,
          .format = CodeFormat::ptx,
          .format_version = 90,
          .opencl_version = 300,
          .extensions = "cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics "
                        "cl_khr_global_int32_base_atomics"};
}

inline Program source_program(std::string code, std::string options = "") {
  return {{{.code = std::move(code), .options = std::move(options)}}};
}

/// Made by Clang and the translator themselves.
inline Program spirv_program(const std::string &source, const std::string &option = "-O1") {
  const TempDir folder;
  write_text(folder / "k.cl", source);
  const Finished compiled = run({"clang", "-target", "spir64", "-cl-std=CL2.0", option,
                                 "-emit-llvm", "-c", folder / "k.cl", "-o", folder / "k.bc"});
  const Finished translated =
      run({"llvm-spirv-19", "--spirv-max-version=1.2", folder / "k.bc", "-o", folder / "k.spv"});
  INFO(compiled.err << translated.err);
  REQUIRE(translated.status == 0);
  return {{{.language = Language::spirv, .code = read_text(folder / "k.spv")}}};
}

} // namespace kweld::test::jit
