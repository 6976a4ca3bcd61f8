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
    "__ARM __riscv __powerpc __ppc __PPC __ALTIVEC __CPU__ __CRC32__ __LZCNT__ __MOVBE__ "
    "__PCLMUL__ "
    "__RDRND__ __FXSR__ __XSAVE __corei7 __znver __tune_ __code_model_ __SEG_ __seg_ __FLOAT128__ "
    "__GCC_ __CLANG_ATOMIC_ __BIGGEST_ALIGNMENT__ __BITINT_MAXWIDTH__ __WINT_";
constexpr llvm::StringLiteral pocl_macros =
    "POCL_ _POCL __POCL __pocl LLVM_ CLANG_ cl_khr_int64 cl_khr_depth_images __IF_ "
    "_CL_ALWAYSINLINE "
    "_CL_CONV _CL_NOINLINE _CL_OVERLOADABLE _CL_READ _CL_STATIC_ASSERT _CLANG_OPENCL_H _OPENCL_H_ "
    "_KERNEL_RENAMES_H __X86_IMAGE_H__ __USE_CLANG_ __NO_MATH_INLINES __purefn IMG_RO_AQ IMG_RW_AQ "
    "IMG_WO_AQ";
constexpr llvm::StringLiteral nvidia_macros = "__NV __nv __CUDA __PTX";
constexpr llvm::StringLiteral other_vendors_macros =
    "__INTEL __intel __AMD __amd __gfx __GPU__ __MESA __APPLE__ __ARM __MALI __QCOM";

/// PoCL renames these functions by macros. `a{b,c}` stands for `ab` and `ac`.
constexpr llvm::StringLiteral pocl_renamed_functions =
    "{,a}{sin,cos,tan}{,h,pi} atan2{,pi} sincos {,half_,native_}{exp,log}{,2,10} expm1 log1p logb "
    "{half,native}_{sin,cos,tan,divide,recip,powr} {,half_,native_}{,r}sqrt cbrt pow{,n,r} rootn "
    "erf{,c} {l,t}gamma lgamma_r hypot ceil floor rint round trunc fract modf frexp ilogb ldexp "
    "fabs fdim fma fmod f{max,min}{,_common} {max,min}{,mag} copysign nan nextafter remainder "
    "remquo clamp degrees radians mix {,smooth}step sign signbit cross dot "
    "{,fast_}{distance,length,normalize} abs{,_diff} {add,sub}_sat {,r}hadd clz ctz popcount "
    "rotate "
    "upsample mad{,24,_hi,_sat} mul{24,_hi} all any {,bit}select shuffle{,2} "
    "is{equal,notequal,greater,greaterequal,less,lessequal,lessgreater} "
    "is{finite,inf,nan,normal,ordered,unordered} "
    "convert_{char,uchar,short,ushort,int,uint,long,ulong,half,float,double}{,2,3,4,8,16}{,_sat}"
    "{,_rte,_rtz,_rtp,_rtn} "
    "v{load,store}{,2,3,4,8,16} v{load,store}{,a}_half{,2,3,4,8,16}{,_rte,_rtz,_rtp,_rtn} "
    "{atom,atomic}_{add,sub,inc,dec,min,max,and,or,xor,xchg,cmpxchg} "
    "atomic_fetch_{add,sub,min,max,and,or,xor}{,_explicit} "
    "atomic_{load,store,exchange,flag_clear,flag_test_and_set}{,_explicit} "
    "atomic_compare_exchange_{strong,weak}{,_explicit} atomic_{init,work_item_fence} "
    "{,read_,write_}mem_fence {work,sub}_group_barrier async_work_group_{,strided_}copy "
    "wait_group_events prefetch {read,write}_image{f,h,i,ui} "
    "get_image_{width,height,depth,dim,array_size,channel_order,channel_data_type} "
    "get_{,enqueued_}num_sub_groups get_{,max_}sub_group_size get_sub_group_{,local_}id "
    "sub_group_{all,any,ballot,broadcast} "
    "sub_group_{reduce,scan_inclusive,scan_exclusive}_{add,min,max} "
    "{,intel_}sub_group_shuffle{,_xor,_up,_down} "
    "intel_sub_group_block_{read,write}{,_uc,_us,_ui}{,2,4,8} "
    "intel_sub_group_block_{read,write}_uc16";

/// A macro that stands for its own name is defined, and changes nothing else.
void define_as_itself(const std::string &start, llvm::StringRef pattern, std::string &text) {
  const auto [fixed, rest] = pattern.split('{');
  const std::string name = start + fixed.str();
  if (rest.empty()) {
    text += "#define " + name + " " + name + "\n";
    return;
  }
  const auto [choices, after] = rest.split('}');
  llvm::SmallVector<llvm::StringRef> each;
  choices.split(each, ',');
  for (const llvm::StringRef choice : each)
    define_as_itself(name + choice.str(), after, text);
}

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

std::string driver_definitions(const Device &device) {
  if (!driver_compiles_source(device) || !is_pocl(device))
    return "";
  std::string text = "#ifndef inline\n#define inline inline\n#endif\n#define INTTYPE int\n";
  for (const llvm::StringRef pattern : llvm::split(pocl_renamed_functions, ' '))
    define_as_itself("", pattern, text);
  return text;
}

bool driver_may_differ_on(llvm::StringRef macro, bool value_matters, const Device &device) {
  if (!driver_compiles_source(device) || has_extension(device, macro))
    return false;
  return starts_with_any(macro, any_driver_macros) ||
         starts_with_any(macro, vendor_macros(device)) ||
         (value_matters && starts_with_any(macro, version_macros)) ||
         (device.kind != DeviceKind::gpu && starts_with_any(macro, processor_macros));
}

} // namespace kweld::jit
