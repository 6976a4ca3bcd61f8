#include "jit/emit/translate.h"
#include "jit/input/readers.h"
#include "jit/ir/spirv_binary.h"
#include "jit/targets/target.h"
#include "test/unit/jit/calculations.h"
#include "test/unit/jit/ir.h"

#include <catch2/generators/catch_generators.hpp>

#include <set>

namespace kweld::test::jit {
namespace {

Result<DeviceCode> translate(const Program &program, const Device &device) {
  return kweld::jit::translate(program, *kweld::jit::target_for(device));
}

Result<DeviceCode> emit_ir(const std::string &text, const Device &device) {
  llvm::LLVMContext context;
  return kweld::jit::target_for(device)->emit(*parse_ir(context, text));
}

std::string ptx_of(const std::string &source, const std::string &options = "") {
  Device device = nvidia_device();
  device.chosen_format = CodeFormat::ptx;
  return value_of(translate(source_program(source, options), device)).bytes;
}

constexpr const char *multiply_then_add = R"(
  define spir_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias align 16 %in) {
    %second = getelementptr float, ptr addrspace(1) %in, i64 1
    %a = load float, ptr addrspace(1) %in, align 16
    %b = load float, ptr addrspace(1) %second, align 4
    %product = fmul float %a, %b
    %sum = fadd float %product, %a
    store float %sum, ptr addrspace(1) %out
    ret void
  })";
constexpr const char *relaxed_flag = R"(
  !llvm.module.flags = !{!0}
  !0 = !{i32 7, !"kweld.relaxed-math", i32 1})";

bool forbids_contraction(const DeviceCode &code) {
  const TempDir folder;
  write_text(folder / "k.spv", code.bytes);
  return contains(run({"spirv-dis", folder / "k.spv"}).out, "ContractionOff");
}

} // namespace

TEST_CASE("SPIR-V has the device's version and no extensions, whatever the optimizer made") {
  Device device = pocl_device();
  device.format_version = GENERATE(10, 12, 14);
  const DeviceCode code = value_of(emit_ir(R"(
    define spir_kernel void @k(ptr addrspace(1) %p, i32 %n) {
    entry:
      %wide = zext i32 %n to i33
      %known = icmp ne i32 %n, 9
      call void @llvm.assume(i1 %known)
      br label %loop
    exit:
      %result = phi i24 [ %short, %choose ], [ %short, %choose ]
      store i24 %result, ptr addrspace(1) %p
      ret void
    choose:
      %short = trunc nuw i33 %next to i24
      switch i24 %short, label %other [ i24 0, label %exit  i24 2, label %exit ]
    other:
      ret void
    loop:
      %i = phi i33 [ %wide, %entry ], [ %next, %loop ]
      %m = add nsw i32 %n, 1
      %w = zext i32 %m to i33
      %next = add nsw i33 %i, %w
      %more = icmp ult i33 %next, 99
      br i1 %more, label %loop, label %choose
    })",
                                           device));
  const auto summary = value_of(kweld::jit::validate_spirv(code.bytes));
  CHECK(summary.version == device.format_version);
  CHECK(summary.extensions.empty());
  CHECK(summary.complaint.empty());
}

TEST_CASE("a vector of any length can be written, but no integer above 64 bits can be divided",
          "[F17]") {
  const auto kernel_with = [](const std::string &type) {
    return "define spir_kernel void @k(ptr addrspace(1) %p) { %a = load " + type +
           ", ptr addrspace(1) %p  %b = add " + type + " %a, %a  %c = udiv " + type +
           " %a, %b  store " + type + " %c, ptr addrspace(1) %p ret void }";
  };
  Device device = pocl_device();
  device.chosen_format = GENERATE(CodeFormat::spirv, CodeFormat::opencl_c);
  CHECK(emit_ir(kernel_with("<5 x i32>"), device).has_value());
  CHECK(emit_ir(kernel_with("<32 x i8>"), device).has_value());
  check_error(emit_ir(kernel_with("i128"), device), ErrorKind::damaged, "width");
}

TEST_CASE("the driver may contract nothing, unless the module allows it", "[F10]") {
  const std::string relaxed = std::string(multiply_then_add) + relaxed_flag;
  const std::string strict_ptx = value_of(emit_ir(multiply_then_add, nvidia_device())).bytes;
  CHECK((contains(strict_ptx, "mul.rn.f32") && contains(strict_ptx, "add.rn.f32")));
  CHECK(contains(value_of(emit_ir(relaxed, nvidia_device())).bytes, "fma.rn.f32"));
  CHECK(forbids_contraction(value_of(emit_ir(multiply_then_add, pocl_device()))));
  CHECK(forbids_contraction(
      value_of(emit_ir("define spir_kernel void @k() { ret void }", pocl_device()))));
  CHECK_FALSE(forbids_contraction(value_of(emit_ir(relaxed, pocl_device()))));
}

TEST_CASE("in PTX, a true value with a sign is minus one", "[F17]") {
  const std::string ptx = ptx_of("kernel void k(global float *p) { *p = p[1] < 0 ? -1 : 0; }");
  CHECK(contains(ptx, "0fBF800000"));
}

TEST_CASE("PoCL's own functions that round are never called", "[F17]") {
  const DeviceCode code = value_of(translate(source_program(R"(
    kernel void k(global float *p, global double2 *q) {
      *p = floor(*p) + ceil(*p) + rint(*p) + round(*p) + trunc(*p) + convert_int_sat_rte(*p);
      *q = fract(*q, q + 1) + convert_double2(convert_long2_rtn(*q));
    })"),
                                             pocl_device()));
  llvm::LLVMContext context;
  const auto read = value_of(kweld::jit::read_spirv(context, {Language::spirv, code.bytes}));
  std::set<std::string> called;
  for (const llvm::Function &function : *read)
    if (function.isDeclaration() && !function.use_empty())
      called.insert(function.getName().str());
  for (const char *name :
       {"floor.f32", "ceil.f32", "rint.f32", "round.f32", "trunc.f32", "floor.v2f64"})
    CHECK(called.erase(std::string("llvm.") + name) == 1);
  CHECK(called == std::set<std::string>{"_Z13convert_long2Dv2_d", "_Z15convert_double2Dv2_l",
                                        "_Z15convert_int_satf"});
}

TEST_CASE("for Rusticl, a product and a sum become mad, and fma stays fma", "[F10]") {
  Device device = pocl_device();
  device.platform = "rusticl";
  const TempDir folder;
  const Program program = source_program("kernel void k(global float *p) { p[0] = p[1] * p[2] + "
                                         "p[3]; p[4] = fma(p[5], p[6], p[7]); }");
  write_text(folder / "k.spv", value_of(translate(program, device)).bytes);
  const std::string text = run({"spirv-dis", folder / "k.spv"}).out;
  CHECK((contains(text, " mad %") && contains(text, " fma %")));
}

TEST_CASE("for the drivers of x86 processors, max does not become fmax", "[F10]") {
  Device device = pocl_device();
  device.platform = GENERATE(pocl_device().platform, std::string("Intel(R) OpenCL"));
  const TempDir folder;
  const Program program =
      source_program("kernel void k(global float *p) { *p = max(p[1], p[2]); }");
  write_text(folder / "k.spv", value_of(translate(program, device)).bytes);
  const std::string text = run({"spirv-dis", folder / "k.spv"}).out;
  CHECK((contains(text, "OpFOrdGreaterThan") && !contains(text, "fmax")));
}

TEST_CASE("PTX reads what is only read in vectors, through the read-only cache") {
  CHECK(
      contains(value_of(emit_ir(multiply_then_add, nvidia_device())).bytes, "ld.global.nc.v2.f32"));
}

TEST_CASE("division is as exact as the program's options ask", "[F11]") {
  const std::string source = "kernel void k(global float *p) { *p = sqrt(p[1]) / p[2]; }";
  const char *exact = "-cl-fp32-correctly-rounded-divide-sqrt";
  CHECK((contains(ptx_of(source), "div.full.f32") && contains(ptx_of(source), "sqrt.approx.f32")));
  CHECK((contains(ptx_of(source, exact), "div.rn.f32") &&
         contains(ptx_of(source, exact), "sqrt.rn.f32")));
  CHECK(value_of(translate(source_program(source, exact), pocl_device())).build_options == exact);
}

TEST_CASE("every family of built-ins becomes PTX that calls nothing outside itself") {
  const Family family =
      GENERATE(math("float"), math("double"), approximations(), conversions(), geometry("float", 3),
               geometry("double", 2), integers("char", 4), integers("ulong"));
  const std::string ptx = ptx_of(source_of(family));
  CHECK(contains(ptx, ".entry k("));
  CHECK_FALSE(contains(ptx, ".extern"));
}

TEST_CASE("SPIR-V with generic pointers and ordered atomics becomes PTX") {
  const DeviceCode code = value_of(translate(spirv_program(R"(
    typedef struct { float *to; int by[4]; } Step;
    __attribute__((noinline)) void apply(Step step) { *step.to = exp(*step.to) + step.by[1]; }
    kernel void k(global float *p, global atomic_int *count) {
      Step step = {p + get_global_id(0), {1, 2, 3, 4}};
      apply(step);
      work_group_barrier(CLK_GLOBAL_MEM_FENCE);
      atomic_fetch_add(count, 1);
    })"),
                                             nvidia_device()));
  for (const char *words :
       {"%envreg3", "st.global.f32", "bar.sync", "membar.gl", "atom.global.add"})
    CHECK(contains(code.bytes, words));
}

TEST_CASE("a call that cannot be resolved is refused by name") {
  const Program undefined =
      source_program("int elsewhere(int); kernel void k(global int *p) { *p = elsewhere(1); }");
  check_error(translate(undefined, GENERATE(pocl_device(), nvidia_device())),
              ErrorKind::unsupported, "elsewhere");
  const Program prints = source_program("kernel void k(int n) { printf(\"%d %s\", n, \"x\"); }");
  check_error(translate(prints, nvidia_device()), ErrorKind::unsupported, "printf");
  CHECK(translate(prints, pocl_device()).has_value());
}

} // namespace kweld::test::jit
