#include "jit/modules.h"
#include "jit/output/spirv_legalize.h"
#include "jit/spirv_binary.h"
#include "jit/target.h"
#include "test/unit/jit/calculations.h"
#include "test/unit/jit/support.h"

#include <catch2/generators/catch_generators.hpp>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <random>

namespace kweld::test::jit {
namespace {

using kweld::jit::emit;
using kweld::jit::translate;

std::unique_ptr<llvm::Module> parse_ir(llvm::LLVMContext &context, const std::string &text) {
  llvm::SMDiagnostic error;
  auto module = llvm::parseAssemblyString("target triple = \"spir64\"\n" + text, error, context);
  INFO(error.getMessage().str());
  REQUIRE(module);
  return module;
}

Result<DeviceCode> emit_ir(const std::string &text, const Device &device) {
  llvm::LLVMContext context;
  return emit(*parse_ir(context, text), device);
}

std::string ptx_of(const std::string &source, const std::string &options = "") {
  return value_of(translate(source_program(source, options), nvidia_device())).bytes;
}

/// What the function `f` returns, by constant folding.
std::uint64_t folded(const llvm::Module &module, std::uint64_t a, std::uint64_t b) {
  const auto copy = llvm::CloneModule(module);
  llvm::Function &function = *copy->getFunction("f");
  for (llvm::Argument &argument : function.args())
    argument.replaceAllUsesWith(
        llvm::ConstantInt::get(argument.getType(), argument.getArgNo() == 0 ? a : b));
  kweld::jit::run_passes(*copy, "function(early-cse,sroa,instsimplify)");
  const auto *result =
      llvm::dyn_cast<llvm::ConstantInt>(function.back().getTerminator()->getOperand(0));
  REQUIRE(result);
  return result->getZExtValue();
}

/// `body` computes %r from %x and %y, all of the type $, and %a and %b of 64 bits.
std::string function_of_width(unsigned bits, const std::string &body) {
  const std::string low = std::to_string(bits > 64 ? bits - 64 : 0);
  std::string text = R"(define i64 @f(i64 %a, i64 %b) {
    %wa = sext i64 %a to i256  %wb = sext i64 %b to i256
    %wx = mul i256 %wa, %wb  %wy = add i256 %wa, %wb
    %x = trunc i256 %wx to $  %y0 = trunc i256 %wy to $  %y = or $ %y0, 2
    )" + body + R"(
    %w = zext $ %r to i256  %high = lshr i256 %w, )" +
                     low + R"(
    %l = trunc i256 %w to i64  %h = trunc i256 %high to i64
    %m = mul i64 %h, 3  %all = add i64 %m, %l
    ret i64 %all })";
  for (std::size_t at = 0; (at = text.find('$', at)) != std::string::npos;)
    text.replace(at, 1, "i" + std::to_string(bits));
  return text;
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

TEST_CASE("legalizing for SPIR-V keeps the values of odd integers and of intrinsics") {
  const unsigned bits = GENERATE(33, 48, 64, 65, 128);
  std::vector<std::string> bodies{
      "%r = add $ %x, %y",
      "%r = sub $ %x, %y",
      "%r = mul $ %x, %y",
      "%r = shl $ %x, 7",
      "%r = ashr $ %x, 30",
      "%f = freeze $ %x  %r = xor $ %f, %y",
      "%r = call $ @llvm.smin.$($ %x, $ %y)",
      "%r = call $ @llvm.umax.$($ %x, $ %y)",
      "%r = call $ @llvm.abs.$($ %x, i1 0)",
      "%r = call $ @llvm.bitreverse.$($ %x)",
      "%r = call $ @llvm.scmp.$.$($ %x, $ %y)",
      "%r = call $ @llvm.fshl.$($ %x, $ %y, $ 5)",
      R"(%p = call {$, i1} @llvm.smul.with.overflow.$($ %x, $ %y)
         %o = extractvalue {$, i1} %p, 1  %v = extractvalue {$, i1} %p, 0
         %r = select i1 %o, $ %v, $ %y)",
      "%slot = alloca $  store $ %x, ptr %slot  %r = load $, ptr %slot",
      R"(%v = bitcast i64 %a to <4 x i16>  %c = icmp slt <4 x i16> %v, zeroinitializer
         %n = bitcast <4 x i1> %c to i4  %r = sext i4 %n to $)"};
  if (bits <= 64)
    bodies.insert(bodies.end(), {"%r = srem $ %x, %y", "%r = udiv $ %x, %y"});
  std::mt19937_64 random(bits);
  for (const std::string &body : bodies) {
    INFO("i" << bits << ": " << body);
    llvm::LLVMContext context;
    const auto original = parse_ir(context, function_of_width(bits, body));
    const auto legal = llvm::CloneModule(*original);
    value_of(kweld::jit::legalize_for_spirv(*legal, true));
    for (int i = 0; i < 6; ++i) {
      const std::uint64_t a = random() >> 12 * i, b = random() >> (i % 2 == 0 ? 0 : 50);
      CHECK(folded(*legal, a, b) == folded(*original, a, b));
    }
  }
}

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

TEST_CASE("a type that cannot be written as SPIR-V is the compiler's failure") {
  const std::string type = GENERATE("<5 x i32>", "i128");
  const std::string kernel = "define spir_kernel void @k(ptr addrspace(1) %p) { %a = load " + type +
                             ", ptr addrspace(1) %p  %b = add " + type + " %a, %a  %c = udiv " +
                             type + " %a, %b  store " + type +
                             " %c, ptr addrspace(1) %p ret void }";
  check_error(emit_ir(kernel, pocl_device()), ErrorKind::damaged, "SPIR-V");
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
