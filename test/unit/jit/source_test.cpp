// What the OpenCL C target writes. Other tests run it.
#include "jit/emit/translate.h"
#include "jit/input/frontend.h"
#include "jit/targets/target.h"
#include "test/unit/jit/calculations.h"
#include "test/unit/jit/ir.h"

#include <catch2/generators/catch_generators.hpp>

namespace kweld::test::jit {
namespace {

Device embedded_device() {
  return {.backend = "opencl",
          .kind = DeviceKind::gpu,
          .format = CodeFormat::opencl_c,
          .contracts_multiply_add = false,
          .address_bits = 32};
}

Result<DeviceCode> source_for(const Program &program, Device device) {
  device.chosen_format = CodeFormat::opencl_c;
  return kweld::jit::translate(program, *kweld::jit::target_for(device));
}

/// Clang's own reading of the code, as IR.
std::string compiled_by_clang(const DeviceCode &code, const std::string &arguments) {
  const TempDir folder;
  write_text(folder / "k.cl", code.bytes);
  const Finished compiled =
      run({"sh", "-c",
           "clang -S -emit-llvm -O1 -o - " + arguments + " " + code.build_options + " \"$0\"",
           folder / "k.cl"});
  INFO(compiled.err);
  REQUIRE(compiled.status == 0);
  return compiled.out;
}

} // namespace

TEST_CASE("a 32-bit device without double or FMA gets OpenCL C 1.2 that needs none of them") {
  const Family family = GENERATE(contractions("float", 4), approximations(), integers("uchar", 4));
  const DeviceCode code =
      value_of(source_for(source_program(source_of(family)), embedded_device()));
  CHECK(contains(code.build_options, "-cl-std=CL1.2"));
  const std::string ir = compiled_by_clang(code, "-target spir -Xclang -cl-ext=-cl_khr_fp64");
  CHECK(contains(ir, "spir_kernel void @k"));
  CHECK_FALSE(contains(ir, "double"));
}

TEST_CASE("the driver may contract the expressions that it could before, and no others", "[F10]") {
  const auto ir_of = [](const std::string &body) {
    const Program program = source_program("kernel void k(global float *p) { " + body + " }");
    return compiled_by_clang(value_of(source_for(program, embedded_device())), "-target spir");
  };
  CHECK(contains(ir_of("*p = p[1] * p[2] + p[3];"), "llvm.fmuladd"));
  CHECK_FALSE(contains(ir_of("float t = p[1] * p[2]; *p = t + p[3];"), "llvm.fm"));
}

TEST_CASE("memory that is taken for two types is so for the driver too", "[F5]") {
  const DeviceCode code = value_of(source_for(source_program(R"(
    kernel void k(global int *p, global float *q, global int *out) { *p = 7; *q = 0; *out = *p; })"),
                                              embedded_device()));
  CHECK(contains(compiled_by_clang(code, "-target spir"), "load i32"));
}

TEST_CASE("the least and the greatest of two integers are built-ins") {
  llvm::LLVMContext context;
  const auto module = parse_ir(context, R"(
    define spir_kernel void @k(ptr addrspace(1) %p, i32 %a, i32 %b) {
      %low = call i32 @llvm.umax.i32(i32 %a, i32 2)
      %both = call i32 @llvm.smin.i32(i32 %low, i32 %b)
      store i32 %both, ptr addrspace(1) %p
      ret void
    })");
  const std::string text = value_of(kweld::jit::target_for(embedded_device())->emit(*module)).bytes;
  CHECK((contains(text, "= max(a_v") && contains(text, "= min((int)v")));
}

TEST_CASE("for NVIDIA, a quotient is kept out of a sum that was not contracted", "[F10]") {
  const DeviceCode code = value_of(source_for(source_program(R"(
    kernel void k(global float *p) { float q = p[1] / p[2]; p[0] = q; p[3] += q; p[4] = 1 / p[5] * 2; })"),
                                              nvidia_device()));
  CHECK(contains(compiled_by_clang(code, "-target nvptx64-nvidia-nvcl"),
                 "call float asm \"add.rn.f32"));
}

TEST_CASE("what the device's OpenCL C lacks is refused by name") {
  check_error(
      source_for(spirv_program("kernel void k(global atomic_int *p) { atomic_fetch_add(p, 1); }"),
                 embedded_device()),
      ErrorKind::unsupported, "OpenCL C 2.0");
  check_error(
      source_for(spirv_program("kernel void k(global double *p) { *p *= 3; }"), embedded_device()),
      ErrorKind::unsupported, "cl_khr_fp64");
  check_error(source_for(source_program(R"(
    typedef struct { global int *to; int by; } Step;
    kernel void k(global int *p) { Step steps[2] = {{p, 1}, {p + 1, 2}}; *steps[*p].to = sizeof steps; })"),
                         embedded_device()),
              ErrorKind::unsupported, "32-bit");
}

} // namespace kweld::test::jit
