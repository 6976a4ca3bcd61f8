// One kernel's division says nothing of the divisor to the next.
// RUN: %plan --ir 'divide<64>(q,a,b)' 'mask<64>(out,q,b)' | %check --check-prefix=MASK
// MASK-LABEL: @kweld_fused(
// MASK: select i1 {{%.*}}, i32 -7,
// A constant that one kernel stores is converted by the device, not by the compiler.
// RUN: %plan --ir 'far<64>(t)' 'convert<64>(out,t)' | %check --check-prefix=FAR
// FAR-LABEL: @kweld_fused(
// FAR: [[NUMBER:%.*]] = fptosi float
// FAR: store i32 [[NUMBER]],
#define I get_global_id(0)
kernel void divide(global int *q, global int *a, global int *b) { q[I] = a[I] / b[I]; }
kernel void mask(global int *out, global int *q, global int *b) { out[I] = b[I] == 0 ? -7 : q[I]; }
kernel void far(global float *t) { t[I] = 1e20f; }
kernel void convert(global int *out, global float *t) { out[I] = t[I]; }
