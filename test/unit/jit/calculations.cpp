#include "test/unit/jit/calculations.h"

#include <sstream>

namespace kweld::test::jit {
namespace {

/// Adds `pattern` once for each of the blank-separated `names`, which stands for its `@`.
void add_each(Family &family, const std::string &pattern, const std::string &names,
              std::uint64_t ulps = 0) {
  std::istringstream words(names);
  for (std::string name; words >> name;) {
    std::string code = pattern;
    for (std::size_t at = 0; (at = code.find('@', at)) != std::string::npos;)
      code.replace(at, 1, name);
    family.calculations.push_back({code, ulps});
  }
}

} // namespace

std::string source_of(const Family &family) {
  const std::string lanes = family.lanes == 1 ? "" : std::to_string(family.lanes);
  std::ostringstream out;
  out << "#define N(name) name" << (lanes.empty() ? "" : "##") << lanes << "\n"
      << "typedef " << family.element << " E;\n"
      << "typedef " << family.element << lanes << " T;\n"
      << "kernel void k(global T *out, global const T *in) {\n"
      << "  out += 2 * get_global_id(0);\n"
      << "  in += 4 * get_global_id(0);\n";
  for (const Calculation &calculation : family.calculations)
    out << "  { T a = in[0], b = in[1], c = in[2], d = in[3], r = 0, s = 0;\n    "
        << calculation.code << ";\n    out[0] = r; out[1] = s; out += " << 2 * compared_items
        << "; }\n";
  return out.str() + "}\n";
}

Family contractions(const std::string &type, unsigned lanes) {
  Family family{type, lanes};
  add_each(family, "r = @",
           "a*b+c c-a*b a*b+c*d a*b-c*d a*b+c*d+a a*b+c*d+a*d -(a*b)+c -(a*b)-c*d -(a*b)+c*d "
           "-a*b+c*d mad(a,b,c) fma(a,b,c) a/b "
           "a/b+c a/3 a/4+c 1/a -1/a sqrt(a) 1/sqrt(a) b/sqrt(a) a*2+c (a+b)+c a*(E)0.1*(E)0.3");
  for (const char *code : {
           "T t = a * b; r = t + c",
           "T t = a * b; r = c - t",
           "T t = -(a * b); r = t + c",
           "T t = -(a * b); r = t - c * d",
           "T t = -(a * b); r = t + c * d",
           "r = (T)(*(global E *)in * (E)0.3) + c",
           "T t = a * b; r = t + c * d",
           "T t = a * b, u = c * d; r = t + u",
           "T t = a * b, u = c * d; r = u + t",
           "T t = a * b, u = c * d; r = t - u",
           "T t = a * b, u = c * d; r = u - t",
           "T t = a * b, u = c * d; s = t; r = t + u",
           "T t = a * b; s = t; r = t + c",
           "T t = a * b; r = c - t; s = t - d",
           "T t = a * b; r = t + t",
           "r = c - a / b",
           "r = a / 3 + c",
           "r = a / b + c * d",
           "r = a / b + c / d",
           "r = a / (sqrt(b) + c)",
           "T t = a * b; r = t + c; s = t * d",
           "T k = (E)0.3, l = (E)0.7; r = k * l + a",
           "T t = a * b; if (get_global_id(0) % 3) r = t + c",
           "for (int i = 0; i < 5; ++i) { T t = r * a; r = t + b; }",
       })
    family.calculations.push_back({code});
  add_each(family, "r = @", "1/a+c", 1);
  return family;
}

Family contractions_in_loops(const std::string &type) {
  Family family{type, 1};
  add_each(family, "r = a * b; for (int i = 0; i < @; ++i) r += mad(in[i % 4], c, d * (E)(i + 3))",
           "1 2 4 7 10 15 20 31 64 200 400 1000");
  add_each(family,
           "T t[@]; for (int i = 0; i < @; ++i) t[i] = in[i] * a; r = c; "
           "for (int i = 0; i < @; ++i) r += t[i]",
           "2 4");
  return family;
}

Family math(const std::string &type, unsigned lanes) {
  Family family{type, lanes};
  const bool single = type == "float";
  add_each(family, "r = @(a)",
           "asinh atanh cbrt ceil cosh degrees exp exp10 exp2 expm1 fabs floor lgamma log log10 "
           "log1p log2 logb radians rint round rsqrt sign sqrt tan tanh trunc");
  add_each(family, "r = @(a, b)",
           "atan2 atan2pi fdim fmax fmin fmod max maxmag min minmag nextafter remainder step");
  add_each(family, "r = @",
           "copysign(a,b) mix(a,b,c) bitselect(a,b,c) clamp(a,(E)-1,(E)2) fmax(a,(E)1) max((T)0,a) "
           "fract(a,&s) modf(a,&s) 1/(1+exp(a))");
  add_each(
      family, "r = @",
      "acos(a) acosh(a) acospi(a) asin(a) asinpi(a) atan(a) atanpi(a) cospi(a) erf(a) sinpi(a) "
      "pow(a,b) powr(a,b) pow(a,(T)2)",
      single ? 4 : 0);
  add_each(family, "r = @", "cos(a) sin(a) sinh(a) sincos(a,&s) hypot(a,b)", single ? 0 : 4);
  add_each(family, "r = @", "erfc(a) tgamma(a) tanpi(a/64)", 16);
  // The driver computes it in float.
  add_each(family, "r = @((E)-1, (E)2, a)", "smoothstep", single ? 0 : 1ULL << 33);

  const std::string with_integer = "r = @(a, N(convert_int)(clamp(b, (E)-99, (E)99)))";
  add_each(family, with_integer, "ldexp");
  add_each(family, with_integer, "pown rootn", 16);
  const std::string gives_integer = "N(int) n; r = @; s = N(convert_" + type + ")(n)";
  add_each(family, gives_integer, "frexp(a,&n) (T)0;n=ilogb(a)");
  add_each(family, gives_integer, "remquo(a,b,&n)", 1);
  // The driver's sign is wrong.
  add_each(family, "N(int) n; r = @", "lgamma_r(fabs(a)+3,&n)", 1);
  add_each(family, "r = N(convert_" + type + ")(@(a))", "isfinite isinf isnan isnormal signbit");
  add_each(family, "r = N(convert_" + type + ")(@(a, b))",
           "isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered "
           "isunordered");
  return family;
}

Family approximations() {
  Family family{"float"};
  for (const std::string kind : {"native_", "half_"}) {
    add_each(family, "r = " + kind + "@(a)",
             "cos sin tan exp exp2 exp10 log log2 log10 recip rsqrt sqrt");
    add_each(family, "r = " + kind + "@(a, b)", "divide");
    add_each(family, "r = " + kind + "@(a, b)", "powr", kind == "half_" ? 4 : 0);
  }
  return family;
}

Family beside_sums(const std::string &type) {
  Family family{type};
  add_each(family, "r = @",
           "dot(a,b)+c mix(a*d,b,c) mix(a,b*d,c) distance(a*b,c) log(a)+c exp(a)*b+c "
           "exp(-fabs((T)0.127005))*a");
  if (type == "float")
    add_each(
        family, "r = @",
        "native_log(a)+c c-native_log10(a) native_tan(a)+c native_divide(a,b)+c half_divide(a,b)-c "
        "smoothstep(a*b,(T)3,c) pow(a,b)+c atan(a*b)*c+d");
  return family;
}

Family geometry(const std::string &type, unsigned lanes) {
  Family family{type, lanes};
  add_each(family, "r = @", "dot(a,b)");
  add_each(family, "r = @", "length(a) distance(a,b) normalize(a)", 8);
  if (type == "float")
    add_each(family, "r = @", "fast_length(a) fast_distance(a,b) fast_normalize(a)", 8);
  if (lanes >= 3)
    add_each(family, "r = @", "cross(a,b)");
  return family;
}

Family integers(const std::string &type, unsigned lanes) {
  Family family{type, lanes};
  add_each(family, "r = N(convert_" + type + ")(@)",
           "abs(a) abs_diff(a,b) add_sat(a,b) sub_sat(a,b) hadd(a,b) rhadd(a,b) "
           "mul_hi(a,b) mad_hi(a,b,c) clz(a) popcount(a) rotate(a,b) max(a,b) min(a,(E)9) "
           "clamp(a,(E)3,(E)90) bitselect(a,b,c) select(a,b,c)");
  // For long, the driver's misses some overflows.
  add_each(family, "r = mad_sat(@)", type == "long" ? "a>>34,b>>34,c>>2" : "a,b,c");
  const std::string twin = type[0] == 'u' ? type : "u" + type;
  if (!type.ends_with("long"))
    add_each(family, "r = N(convert_" + type + ")(@ >> 5)", "upsample(a,N(as_" + twin + ")(b))");
  if (type.ends_with("int"))
    add_each(family, "r = @", "mul24(a>>9,b>>9) mad24(a>>9,b>>9,c)");
  if (type[0] != 'u')
    add_each(family, "r = (E)@(a)", "any all");
  if (lanes == 4)
    add_each(family, "r = @", "shuffle(a,as_" + twin + "4(c)) shuffle2(a,b,as_" + twin + "4(c))");
  return family;
}

Family conversions() {
  const std::string integer_types = "char uchar short ushort int uint long ulong";
  const std::string reals = "as_float((uint)a) as_double(a) (long)a*0.25 (int)a*0.25f";
  Family family{"ulong"};
  for (const std::string to :
       {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"}) {
    add_each(family, "r = convert_" + to + "_sat((@)a)", integer_types);
    for (const char *mode : {"", "_rte", "_rtp", "_rtn"})
      add_each(family, "r = isnan(@) ? 0 : convert_" + to + "_sat" + mode + "(@)", reals);
  }
  for (const std::string mode : {"_rte", "_rtz", "_rtp", "_rtn"}) {
    add_each(family, "r = as_uint(convert_float" + mode + "((@)a))", integer_types);
    add_each(family, "r = as_ulong(convert_double" + mode + "((@)a))", "int long ulong");
    add_each(family, "r = as_uint(convert_float" + mode + "(@))", "(long)a*0.3");
    add_each(family, "r = convert_int" + mode + "(@)", "(short)a*0.25f");
    add_each(family, "ushort h; vstore_half" + mode + "(@, 0, (half *)&h); r = h",
             "(int)a*0.01f (long)a*1e-7");
  }
  add_each(family,
           "global half *halves = (global half *)in; float4 f = @; r = as_ulong(isnan(f.xy) ? 0 : "
           "f.xy); s = as_ulong(isnan(f.zw) ? 0 : f.zw)",
           "vload_half4(1,halves) "
           "(float4)(vloada_half3(1,halves),vload_half(3,halves))");
  return family;
}

} // namespace kweld::test::jit
