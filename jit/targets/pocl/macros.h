#pragma once

#include <llvm/ADT/StringRef.h>

namespace kweld::jit {

inline constexpr llvm::StringLiteral pocl_macros =
    "POCL_ _POCL __POCL __pocl LLVM_ CLANG_ cl_khr_int64 cl_khr_depth_images __IF_ "
    "_CL_ALWAYSINLINE "
    "_CL_CONV _CL_NOINLINE _CL_OVERLOADABLE _CL_READ _CL_STATIC_ASSERT _CLANG_OPENCL_H _OPENCL_H_ "
    "_KERNEL_RENAMES_H __X86_IMAGE_H__ __USE_CLANG_ __NO_MATH_INLINES __purefn IMG_RO_AQ IMG_RW_AQ "
    "IMG_WO_AQ";

/// PoCL renames these functions by macros. The list is as `for_each_name` takes it.
inline constexpr llvm::StringLiteral pocl_renamed_functions =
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

} // namespace kweld::jit
