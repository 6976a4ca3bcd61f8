#include "jit/input/driver_macros.h"

#include "jit/drivers.h"

namespace kweld::jit {
namespace {

constexpr llvm::StringLiteral any_driver_macros =
    "FP_FAST_FMA __SPIR __spir __DATE__ __TIME __GNUC __VERSION__ __OPTIMIZE __NO_INLINE__ __ELF__ "
    "__linux __gnu_linux __unix __PIC__ __pic__ __SIZEOF_INT128__ __SIZEOF_FLOAT128__ __FLT16_ "
    "__has_builtin __has_feature __has_extension __is_target_ CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE";
constexpr llvm::StringLiteral version_macros =
    "__clang_major __clang_minor __clang_patch __clang_ver";
constexpr llvm::StringLiteral processor_macros =
    "__x86 __amd64 __i386 __SSE __SSSE __AVX __FMA __F16C __MMX __BMI __POPCNT __aarch64 __arm "
    "__ARM __riscv __powerpc __ppc __PPC __ALTIVEC __CPU__";
constexpr llvm::StringLiteral pocl_macros = "POCL_ _POCL __POCL __pocl LLVM_ CLANG_ cl_khr_int64";
constexpr llvm::StringLiteral nvidia_macros = "__NV __nv __CUDA __PTX";
constexpr llvm::StringLiteral other_vendors_macros =
    "__INTEL __intel __AMD __amd __gfx __GPU__ __MESA __APPLE__ __ARM __MALI __QCOM";

bool starts_with_any(llvm::StringRef macro, llvm::StringRef prefixes) {
  return llvm::any_of(llvm::split(prefixes, ' '),
                      [macro](llvm::StringRef prefix) { return macro.starts_with(prefix); });
}

llvm::StringRef vendor_macros(const Device &device) {
  if (is_pocl(device))
    return pocl_macros;
  return is_nvidia(device) ? nvidia_macros : other_vendors_macros;
}

} // namespace

bool driver_may_differ_on(llvm::StringRef macro, bool value_matters, const Device &device) {
  if (!driver_compiles_source(device) || has_extension(device, macro))
    return false;
  return starts_with_any(macro, any_driver_macros) ||
         starts_with_any(macro, vendor_macros(device)) ||
         (value_matters && starts_with_any(macro, version_macros)) ||
         (device.kind != DeviceKind::gpu && starts_with_any(macro, processor_macros));
}

} // namespace kweld::jit
