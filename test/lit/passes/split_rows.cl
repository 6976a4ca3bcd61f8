// On a CPU, a loop over items that are taken apart runs along rows, and does not divide.
// RUN: %plan --ir 'bias<65536>(t,a,b,512,1)' 'bias<65536>(c,t,b,512,1)' | %check
// CHECK: fused: bias bias;
// CHECK: ; threads: chunks {{[0-9]+, [0-9]+, [0-9]+, -1, -1, [0-9]+}}
// CHECK-NOT: {{[su]rem}}

// Rows too short for a vector stay as they are.
// RUN: %plan --ir 'bias<65536>(t,a,b,3,1)' 'bias<65536>(c,t,b,3,1)' | %check --check-prefix=SHORT
// SHORT: {{[su]rem}}

// A stride that takes neighbouring elements is compiled in, and another gets a plan of its own.
// RUN: %plan 'bias<65536>(t,a,b,512,1)' 'bias<65536>(c,t,b,512,1)' \
// RUN:   --then 'bias<32768>(t,a,b,64,1)' 'bias<32768>(c,t,b,64,1)' \
// RUN:   --then 'bias<65536>(t,a,b,512,2)' 'bias<65536>(c,t,b,512,2)' | %check --check-prefix=STRIDE
// STRIDE: fit: best
// STRIDE-NEXT: fit: best
// STRIDE-NEXT: fit: wrong
kernel void bias(global float *out, global const float *a, global const float *row, int width,
                 int stride) {
  const int i = get_global_id(0);
  out[i] = a[i] + row[i % width * stride] + i / width;
}
