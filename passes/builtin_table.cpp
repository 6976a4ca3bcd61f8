#include "passes/builtin_table.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

namespace kweld::passes {
namespace {

using enum BuiltinKind;

constexpr std::pair<BuiltinEffects, llvm::StringLiteral> builtin_rows[] = {
    {{pure},
     "{,a}{sin,cos,tan}{,h,pi} atan2{,pi} sincos {,half_,native_}{exp,log}{,2,10} expm1 log1p logb "
     "{half,native}_{sin,cos,tan,divide,recip,powr} {,half_,native_}{,r}sqrt cbrt pow{,n,r} rootn "
     "erf{,c} {l,t}gamma lgamma_r hypot ceil floor rint round trunc fract modf frexp ilogb ldexp "
     "fabs fdim fma fmod f{max,min} {max,min}{,mag} copysign nan nextafter remainder remquo clamp "
     "degrees radians mix {,smooth}step sign signbit cross dot {,fast_}{distance,length,normalize} "
     "abs{,_diff} {add,sub}_sat {,r}hadd clz ctz popcount rotate upsample mad{,24,_hi,_sat} "
     "mul{24,_hi} all any {,bit}select shuffle{,2} prefetch get_fence "
     "is{equal,notequal,greater,greaterequal,less,lessequal,lessgreater} "
     "is{finite,inf,nan,normal,ordered,unordered} "
     "convert_{char,uchar,short,ushort,int,uint,long,ulong,half,float,double}{,2,3,4,8,16}{,_sat}"
     "{,_rte,_rtz,_rtp,_rtn} "
     "vstore{,2,3,4,8,16} vstore{,a}_half{,2,3,4,8,16}{,_rte,_rtz,_rtp,_rtn} "
     "__kweld_{recip,divide_add,native_divide_add} __kweld_rounded_{add,divide,sqrt} "
     "__kweld_{read_image,write_image,encode_texel,decode_texel} "
     "__kweld_{value,product,negated}_{plus,minus}_{value,product,negated}"},
    {{pure, true}, "vload{,2,3,4,8,16} vload{,a}_half{,2,3,4,8,16}"},
    {{pure, false, true}, "get_work_dim get_global_{id,size,offset,linear_id}"},
    {{pure, false, true, true},
     "get_{,enqueued_}local_size get_local_{,linear_}id get_group_id get_num_groups"},
    {{atomic},
     "{atom,atomic}_{add,sub,inc,dec,min,max,and,or,xor,xchg,cmpxchg} atomic_init "
     "__kweld_{signal,release,acquire} "
     "atomic_fetch_{add,sub,min,max,and,or,xor}{,_explicit} "
     "atomic_{load,store,exchange,flag_clear,flag_test_and_set}{,_explicit} "
     "atomic_compare_exchange_{strong,weak}{,_explicit}"},
    {{fence}, "{,read_,write_}mem_fence atomic_work_item_fence"},
    {{collective, false, true, true},
     "get_{,enqueued_}num_sub_groups get_{,max_}sub_group_size get_sub_group_{,local_}id "
     "get_sub_group_{eq,ge,gt,le,lt}_mask"},
    {{collective},
     "barrier async_work_group_{,strided_}copy wait_group_events __kweld_{barrier_of,vote} "
     "{work,sub}_group_{barrier,all,any,broadcast} "
     "{work_group,sub_group,sub_group_non_uniform}_{reduce,scan_inclusive,scan_exclusive}_"
     "{add,min,max,mul,and,or,xor,logical_and,logical_or,logical_xor} "
     "sub_group_clustered_reduce_{add,min,max,mul,and,or,xor,logical_and,logical_or,logical_xor} "
     "sub_group_{elect,broadcast_first,inverse_ballot,ballot,rotate,clustered_rotate} "
     "sub_group_non_uniform_{all,any,all_equal,broadcast} "
     "sub_group_ballot_{bit_extract,bit_count,inclusive_scan,exclusive_scan,find_lsb,find_msb} "
     "{,intel_}sub_group_shuffle{,_xor,_up,_down} intel_sub_group_broadcast "
     "intel_sub_group_{reduce,scan_inclusive,scan_exclusive}_{add,min,max} "
     "intel_sub_group_block_{read,write}{,_uc,_us,_ui,_ul}{,2,4,8,16}"},
    {{printing}, "printf"},
    {{unmodelled},
     "{read,write}_image{f,h,i,ui} __translate_sampler_initializer __to_{global,local,private} "
     "get_image_{width,height,depth,dim,array_size,channel_order,channel_data_type} "
     "get_image_num_{samples,mip_levels}"},
};

void expand(const std::string &start, llvm::StringRef pattern,
            llvm::function_ref<void(const std::string &)> visit) {
  const auto [fixed, rest] = pattern.split('{');
  if (rest.empty())
    return visit(start + fixed.str());
  const auto [choices, after] = rest.split('}');
  llvm::SmallVector<llvm::StringRef> each;
  choices.split(each, ',');
  for (const llvm::StringRef choice : each)
    expand((start + fixed + choice).str(), after, visit);
}

} // namespace

void for_each_name(llvm::StringRef patterns, llvm::function_ref<void(const std::string &)> visit) {
  for (const llvm::StringRef pattern : llvm::split(patterns, ' '))
    expand("", pattern, visit);
}

BuiltinEffects effects_of(llvm::StringRef name) {
  static const llvm::StringMap<BuiltinEffects> table = [] {
    llvm::StringMap<BuiltinEffects> all;
    for (const auto &row : builtin_rows)
      for_each_name(row.second, [&](const std::string &each) { all[each] = row.first; });
    return all;
  }();
  return table.lookup(name);
}

} // namespace kweld::passes
