#include "jit/builtin_name.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kweld::jit {
namespace {

constexpr llvm::StringLiteral builtin_families =
    "async_work_group_ atom_ atomic_ convert_ fast_ get_enqueued_ get_global_ get_group_ "
    "get_image_ get_local_ get_num_ get_sub_group_ half_ intel_sub_group_ native_ read_image "
    "sub_group_ vload vstore work_group_ write_image";

constexpr llvm::StringLiteral builtin_functions =
    "abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh "
    "atanpi barrier bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees "
    "distance dot erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod fract frexp "
    "get_fence get_max_sub_group_size get_work_dim hadd hypot ilogb isequal isfinite isgreater "
    "isgreaterequal isinf isless islessequal islessgreater isnan isnormal isnotequal isordered "
    "isunordered ldexp length lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi mad_sat "
    "max maxmag mem_fence min minmag mix modf mul24 mul_hi nan nextafter normalize popcount pow "
    "pown powr prefetch radians read_mem_fence remainder remquo rhadd rint rootn rotate round "
    "rsqrt select shuffle shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step "
    "sub_sat tan tanh tanpi tgamma trunc upsample wait_group_events write_mem_fence";

bool consume_counted(llvm::StringRef &text, llvm::StringRef &name) {
  std::size_t length = 0;
  if (text.consumeInteger(10, length) || length > text.size())
    return false;
  name = text.take_front(length);
  text = text.drop_front(length);
  return true;
}

} // namespace

std::optional<BuiltinName> demangle_builtin(llvm::StringRef mangled) {
  BuiltinName builtin;
  if (!mangled.consume_front("_Z") || !consume_counted(mangled, builtin.name))
    return std::nullopt;
  llvm::StringRef qualifier;
  while (mangled.consume_front("P") || mangled.consume_front("V") || mangled.consume_front("K") ||
         (mangled.consume_front("U") && consume_counted(mangled, qualifier))) {
  }
  if (mangled.consume_front("Dv") &&
      (mangled.consumeInteger(10, builtin.lanes) || !mangled.consume_front("_")))
    return std::nullopt;
  if (mangled.starts_with("Dh"))
    builtin.type = 'H';
  else if (!mangled.empty())
    builtin.type = mangled.front() == 'a' ? 'c' : mangled.front();
  return builtin;
}

bool is_builtin(llvm::StringRef name) {
  return llvm::is_contained(llvm::split(builtin_functions, ' '), name) ||
         llvm::any_of(llvm::split(builtin_families, ' '),
                      [name](llvm::StringRef family) { return name.starts_with(family); });
}

} // namespace kweld::jit
