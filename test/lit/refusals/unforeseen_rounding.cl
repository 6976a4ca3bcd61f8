// A rounding that depends on what a driver's optimizer does is not guessed at.
#define I get_global_id(0)
kernel void map(global float *t) { t[I] += 1; }
// REFUSED: refusal: {{.*}}relaxed_math{{.*}}cannot be foreseen
// FUSED: fused: map

// PoCL rounds a product whose factors it finds constant, as it does these.
// RUN: %plan 'map<256>(t)' 'by_range<256>(t)' | %check --check-prefix=REFUSED
// RUN: %plan 'map<256>(t)' 'by_offset<256>(t)' | %check --check-prefix=REFUSED
// RUN: %plan 'map<256>(t)' 'by_item<256>(t)' | %check --check-prefix=FUSED
// RUN: %plan --ptx 'map<256>(t)' 'by_range<256>(t)' | %check --check-prefix=FUSED
constant float table[] = {0.3f, 0.7f};
kernel void by_range(global float *t) { t[I] += table[I % 60 >> 8] * 0.1f; }
kernel void by_offset(global float *t) {
  t[I] += (convert_float(get_global_offset(0)) > 1 ? t[I] : 0.3f) * 0.1f;
}
kernel void by_item(global float *t) { t[I] += table[I % 2] * 0.1f; }

// So it does after `select`, and in the first round of a loop that it unrolls.
// RUN: %plan 'map<256>(t)' 'by_select<256>(t)' | %check --check-prefix=REFUSED
// RUN: %plan 'map<256>(t)' 'by_round<256>(t)' | %check --check-prefix=REFUSED
kernel void by_select(global float *t) { t[I] += select((int)I, 3, 1) * 0.1f; }
// A test of the arguments may be taken out of its loop over the items. Zero is always exact.
// RUN: %plan 'map<256>(t)' 'by_flag<256>(t,1)' | %check --check-prefix=REFUSED
// RUN: %plan 'map<256>(t)' 'or_zero<256>(t,1)' | %check --check-prefix=FUSED
kernel void by_flag(global float *t, int flag) { t[I] += (flag ? 0.7f : t[I]) * 0.1f; }
kernel void or_zero(global float *t, int flag) { t[I] += (flag ? 0 : t[I]) * 0.1f; }
kernel void by_round(global float *t) {
  float sum = 0.7f;
#pragma unroll
  for (int k = 0; k < 3; ++k)
    sum = sum * 0.3f + t[I];
  t[I] = sum;
}

// NVIDIA's compiler contracts a product that comes out of a choice once it has merged or folded it.
// RUN: %plan --ptx 'map<256>(t)' 'merged<256>(t,2.0f)' | %check --check-prefix=REFUSED
// RUN: %plan --ptx 'map<256>(t)' 'folded<256>(t,2.0f)' | %check --check-prefix=REFUSED
// RUN: %plan --ptx 'map<256>(t)' 'chosen<256>(t,2.0f)' | %check --check-prefix=FUSED
// RUN: %plan 'map<256>(t)' 'merged<256>(t,2.0f)' | %check --check-prefix=FUSED
kernel void merged(global float *t, float c) { t[I] += I & 4 ? t[I] * c : c * c; }
kernel void folded(global float *t, float c) { t[I] += (I | 1) == 0 ? c : t[I] * c; }
kernel void chosen(global float *t, float c) { t[I] += I & 4 ? c : t[I] * c; }

// It may take either of two products if one has other uses.
// RUN: %plan --ptx 'map<256>(t)' 'rivals<256>(t,2.0f)' | %check --check-prefix=REFUSED
kernel void rivals(global float *t, float c) {
  const float first = t[I] * c, second = c * c;
  t[I] = first + second + first;
}

// It may scale each side of a choice, one of which is a constant, and not the choice.
// RUN: %plan --ptx 'map<256>(t)' 'scaled<256>(t,2.0f)' | %check --check-prefix=REFUSED
kernel void scaled(global float *t, float c) {
  const float part = (c > 1 ? t[I] : 0.7f) * 0.3f;
  t[I] = c + part;
}

// It shares a product before it contracts the negation of one.
// RUN: %plan --ptx 'map<256>(t)' 'negated<256>(t,2.0f)' | %check --check-prefix=REFUSED
// RUN: %plan --ptx 'map<256>(t)' 'spelled<256>(t,2.0f)' | %check --check-prefix=FUSED
kernel void negated(global float *t, float c) { t[I] = fabs(t[I] * 0.3f) + -(t[I] * 0.3f); }
kernel void spelled(global float *t, float c) { t[I] = fma(-t[I], 0.3f, fabs(t[I] * 0.3f)); }
