#include "jit/input/frontend.h"
#include "jit/input/readers.h"
#include "jit/targets/target.h"
#include "test/unit/jit/support.h"

#include <catch2/generators/catch_generators.hpp>
#include <llvm/Support/raw_ostream.h>

#include <filesystem>

namespace kweld::test::jit {
namespace {

using kweld::jit::inspect;

constexpr const char *plain_kernel = "kernel void k(global float *p) { *p = 1; }";

struct Loaded {
  std::string ir;
  bool relaxed_math = false;
};

Result<Loaded> load(const Program &program, const Device &device = pocl_device()) {
  llvm::LLVMContext context;
  KWELD_ASSIGN(const auto loaded,
               kweld::jit::load_program(context, program, *kweld::jit::target_for(device)));
  if (!loaded.unread.empty())
    return fail(ErrorKind::build_failed, loaded.unread);
  Loaded result{"", loaded.relaxed_math};
  llvm::raw_string_ostream(result.ir) << *loaded.module;
  return result;
}

Program assembled(const std::string &text) {
  const TempDir folder;
  write_text(folder / "k.spvasm", text);
  REQUIRE(run({"spirv-as", "--target-env", "spv1.2", folder / "k.spvasm", "-o", folder / "k.spv"})
              .status == 0);
  return {{{.language = Language::spirv, .code = read_text(folder / "k.spv")}}};
}

} // namespace

TEST_CASE("source becomes optimizable IR with lines and without type-based aliasing") {
  const std::string ir = value_of(load(source_program(R"(
    inline float twice(float x) { return 2 * x; }
    kernel void k(global float *p) { p[get_global_id(0)] = twice(SCALE); })",
                                                      "-D SCALE=\"1 + 2\"")))
                             .ir;
  for (const char *words : {"spir_kernel void @k", "_Z13get_global_idj", "3.000000e+00",
                            "linkonce_odr", "!DILocation(line: 3"})
    CHECK(contains(ir, words));
  for (const char *words : {"optnone", "noinline", "!tbaa"})
    CHECK_FALSE(contains(ir, words));
}

TEST_CASE("a compile error has the compiler's message and line") {
  check_error(load(source_program("kernel void k() {\n  nothing = 1;\n}")), ErrorKind::build_failed,
              "<source>:2:3: error: use of undeclared identifier 'nothing'");
}

TEST_CASE("only the device's own extensions are announced") {
  const Program program = source_program(R"(
    #if !defined(cl_khr_fp64) || defined(cl_khr_fp16) || defined(cl_khr_subgroup_ballot)
    #error wrong extensions
    #endif)");
  CHECK(load(program).has_value());
  Device without_doubles = pocl_device();
  without_doubles.extensions = "";
  check_error(load(program, without_doubles), ErrorKind::build_failed, "wrong extensions");
}

TEST_CASE("options that let the driver change bits are reported") {
  const auto relaxes = [](const char *options) {
    return value_of(load(source_program(plain_kernel, options))).relaxed_math;
  };
  CHECK(relaxes(GENERATE("-cl-fast-relaxed-math", "-cl-no-signed-zeros", "-cl-denorms-are-zero")));
  CHECK_FALSE(relaxes("-cl-mad-enable -cl-fp32-correctly-rounded-divide-sqrt -w -cl-std=CL1.2"));
}

TEST_CASE("an option that the driver drops is dropped here too", "[F11]") {
  const Program program = source_program("kernel void k(global double *p) { *p = 0.5 + 0.1; }",
                                         "-cl-single-precision-constant");
  Device oclgrind = pocl_device();
  oclgrind.platform = "Oclgrind";
  CHECK(contains(value_of(load(program, oclgrind)).ir, "double 6.000000e-01"));
  CHECK_FALSE(contains(value_of(load(program)).ir, "double 6.000000e-01"));
}

TEST_CASE("an option that is not OpenCL's never reaches Clang") {
  const TempDir folder;
  const Program program =
      source_program(plain_kernel, "-dependency-file " + folder / "made" + " -MT k");
  check_error(load(program), ErrorKind::unsupported, "-dependency-file");
  CHECK(value_of(inspect(program, *kweld::jit::target_for(pocl_device()))).kernels.size() == 1);
  CHECK_FALSE(std::filesystem::exists(folder / "made"));
  check_error(load(source_program(plain_kernel, "-I")), ErrorKind::build_failed, "needs a value");
}

TEST_CASE("source that asks about the driver's own macros is listed but not loaded") {
  const std::string test =
      GENERATE("#ifdef POCL_DEVICE_ADDRESS_BITS", "#if defined(__x86_64__)", "#ifndef __SPIR__",
               "#define WIDE __AVX2__\n#if WIDE", "#if __clang_major__ > 9", "#ifdef FP_FAST_FMAF");
  const Program program = source_program(test + "\n#endif\n" + plain_kernel);
  check_error(load(program), ErrorKind::unsupported, "which the driver may define otherwise");
  CHECK(value_of(inspect(program, *kweld::jit::target_for(pocl_device()))).kernels.size() == 1);
}

TEST_CASE("a macro that cannot differ is no obstacle") {
  const Program nvidia_only = source_program("#ifdef __NV_CL_C_VERSION\n#endif");
  CHECK(load(nvidia_only).has_value());
  check_error(load(nvidia_only, nvidia_device()), ErrorKind::unsupported, "<source>:1");
  CHECK(load(source_program("#ifdef __AVX__\n#endif", "-D__AVX__")).has_value());
  CHECK(load(source_program("#ifdef __i386__\n#error\n#endif")).has_value());
  CHECK(load(source_program("#if defined __powerpc__ || __aarch64__\n#error\n#endif")).has_value());
  CHECK(load(source_program("#if 0\n#ifdef __AVX__\n#endif\n#endif\n#ifndef __GUARD_H__\n#endif"))
            .has_value());
}

TEST_CASE("a vendor's built-ins are declared where the device lists their extension") {
  const Program program =
      source_program("kernel void k(global uint *p) { *p = intel_sub_group_block_read(p); }");
  check_error(load(program), ErrorKind::build_failed, "intel_sub_group_block_read");
  Device device = pocl_device();
  device.extensions += " cl_intel_subgroups __opencl_c_images";
  CHECK(contains(value_of(load(program, device)).ir, "_Z26intel_sub_group_block_read"));
}

TEST_CASE("PoCL's built-in functions are macros, and NVIDIA's are not", "[F20]") {
  const Program program = source_program("#if !defined sign || defined barrier\n#error no\n#endif");
  CHECK(load(program).has_value());
  check_error(load(program, nvidia_device()), ErrorKind::build_failed, "no");
  check_error(load(source_program("#ifndef _OPENCL_H_\n#endif")), ErrorKind::unsupported,
              "the driver may define otherwise");
}

TEST_CASE("OpenCL C 3.1 is read, and names its version") {
  const std::string source = R"(
    #if __OPENCL_C_VERSION__ != CL_VERSION_3_1 || CL_VERSION_3_1 != 310
    #error wrong version
    #endif
    kernel void k(global atomic_int *p) { generic atomic_int *q = p; atomic_fetch_add(q, 1); })";
  CHECK(load(source_program(source, "-cl-std=CL3.1")).has_value());
  check_error(load(source_program(source, "-cl-std=CL3.0")), ErrorKind::build_failed, "version");
  Device newest = pocl_device();
  newest.opencl_version = 310;
  CHECK(load(source_program(source), newest).has_value());
}

TEST_CASE("includes are read from the disk once, and from the snapshot after that", "[C3]") {
  const TempDir folder;
  write_text(folder / "value.h", "#pragma once\nconstant int value = 41;");
  Program program = source_program("#include <value.h>\n#include \"./value.h\"\n",
                                   "-I " + folder / "absent" + " -I" + folder.path());
  check_error(load(program), ErrorKind::build_failed, "'value.h' file not found");

  const auto files = program.units[0].includes =
      value_of(inspect(program, *kweld::jit::target_for(pocl_device()))).includes.at(0);
  REQUIRE(files.size() == 3);
  CHECK((files[0].path == "value.h" && !files[0].content));
  CHECK((files[1].path == folder / "absent/value.h" && !files[1].content));
  CHECK(files[2].content == read_text(folder / "value.h"));

  write_text(folder / "value.h", "constant int value = 42;");
  CHECK(contains(value_of(load(program)).ir, "constant i32 41"));
}

TEST_CASE("units are linked, with the headers that they were given") {
  Program program{{{.code = "#include \"lib/f.h\"\nkernel void k(global int *p) { *p = f(); }",
                    .headers = {{"lib/f.h", "int f(void);"}}},
                   spirv_program("int f(void) { return 77; }").units[0]}};
  CHECK(contains(value_of(load(program)).ir, "ret i32 77"));
  program.units.push_back({.code = "int f(void) { return 78; }"});
  check_error(load(program), ErrorKind::build_failed, "multiply defined");
}

TEST_CASE("a program past the size limit is refused before it is read") {
  const auto loaded = load(source_program(std::string(kweld::jit::max_program_bytes + 1, '@')));
  check_error(loaded, ErrorKind::unsupported, "too large");
  CHECK(kweld::jit::is_too_large(loaded.error()));
}

TEST_CASE("signatures give each parameter's kind, size and padding", "[C5]") {
  const std::string source = R"(
    typedef struct { char tag; double weight; short last; } Padded;
    typedef union { Padded padded; char bytes[9]; } Either;
    size_t place(void) { return get_local_id(0); }
    kernel void flat(global float *out, Padded padded, float3 v, Either either, ushort n) {}
    __attribute__((reqd_work_group_size(8, 2, 1)))
    kernel void grouped(global long *out) { *out = place(); })";
  const Program program =
      GENERATE(false, true) ? spirv_program(source, "-O0") : source_program(source);
  const auto kernels = value_of(inspect(program, *kweld::jit::target_for(pocl_device()))).kernels;
  REQUIRE(kernels.size() == 2);
  const std::vector<Parameter> &flat = kernels[0].parameters;
  REQUIRE(flat.size() == 5);
  CHECK(flat[0].kind == ParameterKind::global_pointer);
  CHECK((flat[1].size == 24 && flat[1].significant == std::vector<ByteRange>{{0, 1}, {8, 10}}));
  CHECK((flat[2].size == 16 && flat[2].significant == std::vector<ByteRange>{{0, 12}}));
  CHECK(flat[2].value_class == ValueClass::floating);
  CHECK(flat[3].significant == std::vector<ByteRange>{{0, 24}});
  CHECK((flat[4].size == 2 && flat[4].value_class == ValueClass::integer));
  CHECK((!kernels[0].uses_groups && !kernels[0].required_group));
  CHECK((kernels[1].uses_groups &&
         kernels[1].required_group == std::array<std::uint64_t, 3>{8, 2, 1}));
}

TEST_CASE("SPIR-V arrives with OpenCL C's built-ins, and without a profiler's calls") {
  const Loaded loaded = value_of(load(spirv_program(R"(
    void __itt_offload_wi_start_wrapper(void);
    kernel void k(global atomic_int *p) {
      __itt_offload_wi_start_wrapper();
      atomic_fetch_add_explicit(p + get_global_id(0), 1, memory_order_acquire, memory_scope_device);
    })")));
  CHECK(contains(loaded.ir, "_Z13get_global_idj"));
  CHECK(contains(loaded.ir, "i32 1, i32 2, i32 2)"));
  CHECK_FALSE(contains(loaded.ir, "__spirv_"));
  CHECK_FALSE(contains(loaded.ir, "__itt_"));
  CHECK_FALSE(loaded.relaxed_math);
  CHECK(value_of(load(spirv_program("kernel void k(global float *p) { *p += p[1]; }",
                                    "-cl-fast-relaxed-math")))
            .relaxed_math);
}

TEST_CASE("specialization constants are set, and checked") {
  Program program = assembled(R"(
    OpCapability Addresses
    OpCapability Kernel
    OpCapability FPFastMathModeINTEL ; without its extension, as from DPC++
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    OpDecorate %number SpecId 7
    OpDecorate %flag SpecId 8
    %void = OpTypeVoid
    %bool = OpTypeBool
    %int = OpTypeInt 32 0
    %pointer = OpTypePointer CrossWorkgroup %int
    %type = OpTypeFunction %void %pointer
    %zero = OpConstant %int 0
    %number = OpSpecConstant %int 1
    %flag = OpSpecConstantFalse %bool
    %k = OpFunction %void None %type
    %p = OpFunctionParameter %pointer
    %entry = OpLabel
    %value = OpSelect %int %flag %number %zero
    OpStore %p %value
    OpReturn
    OpFunctionEnd)");
  auto &constants = program.units[0].specializations;
  constants = {{7, std::string("\x2a\0\0\0", 4)}, {8, "\1"}};
  CHECK(contains(value_of(load(program)).ir, "store i32 42"));
  constants = {{7, "12"}};
  check_error(load(program), ErrorKind::build_failed, "has 4 bytes, not 2");
  constants = {{9, "1234"}};
  check_error(load(program), ErrorKind::build_failed, "no specialization constant 9");
}

TEST_CASE(
    "SPIR-V with a capability that kweld does not know is left to the driver, if it is whole") {
  Program program = spirv_program(plain_kernel);
  std::string &code = program.units[0].code;
  const std::array<std::uint32_t, 2> capability{2U << 16U | 17U, 60'000};
  code.insert(20, reinterpret_cast<const char *>(capability.data()), sizeof capability);
  check_error(load(program), ErrorKind::unsupported, "newer than kweld");
  code.resize(code.size() - 4);
  check_error(load(program), ErrorKind::build_failed, "truncated");
}

TEST_CASE("a device global of DPC++ can be read, and is no constant, since the host writes it") {
  const Program program = assembled(R"(
    OpCapability Addresses
    OpCapability Kernel
    OpCapability !6146
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    OpName %bias "bias"
    OpDecorate %bias Constant
    OpDecorate %bias !6147 !2 "bias"
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %pointer = OpTypePointer CrossWorkgroup %int
    %zero = OpConstantNull %int
    %bias = OpVariable %pointer CrossWorkgroup %zero
    %type = OpTypeFunction %void
    %k = OpFunction %void None %type
    %entry = OpLabel
    OpReturn
    OpFunctionEnd)");
  CHECK(contains(value_of(load(program)).ir, "addrspace(1) global i32 0"));
}

TEST_CASE("SPIR-V that is cut anywhere, or is none, is refused") {
  Program program = spirv_program(plain_kernel);
  std::string &code = program.units[0].code;
  while (!code.empty()) {
    code.resize(code.size() - 2);
    const auto inspection = inspect(program, *kweld::jit::target_for(pocl_device()));
    // A module that ends before its first entry point is a valid, empty library.
    CHECK((inspection ? inspection->kernels.empty()
                      : inspection.error().kind == ErrorKind::build_failed));
  }
  code = std::string(64, 'x');
  check_error(load(program), ErrorKind::build_failed, "magic number");
}

} // namespace kweld::test::jit
