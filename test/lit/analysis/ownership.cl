// Each kernel follows `touch`, which updates its own element in place.
// RUN: %plan --gpu 'touch<256>(t)' 'touch<100>(t)' | %check --check-prefix=ITEM
// RUN: %plan --gpu 'touch<256>(t)' 'as_bytes<256>(t)' | %check --check-prefix=ITEM
// RUN: %plan --gpu 'touch<256>(t)' 'by_rows<256>(t,10)' | %check --check-prefix=ITEM
// RUN: %plan --gpu 'touch<256>(t)' 'planar<16x16>(t)' | %check --check-prefix=ITEM
// RUN: %plan --gpu 'planar<8x4x8>(t)' 'planar<16x16>(t)' | %check --check-prefix=ITEM
// RUN: %plan --gpu 'planar<8x32>(t)' 'planar<16x16>(t)' | %check --check-prefix=ITEM
// RUN: %plan --gpu 'chunk<64>(t,5,300)' 'chunk<64>(t,5,300)' | %check --check-prefix=ITEM
// RUN: %plan --gpu 'vectors<64>(t)' 'chunk<64>(t,4,256)' | %check --check-prefix=ITEM
// RUN: %plan --gpu 'touch<256>(t)' 'touch<256>(t+1024)' | %check --check-prefix=ITEM
// RUN: %plan --gpu --options=-cl-std=CL3.0 'touch<256>(t)' 'helped<256>(t)' \
// RUN:   | %check --check-prefix=ITEM
// RUN: %plan --gpu 'row_wise<640/64>(t,128)' 'row_wise<640/64>(t,128)' --ir \
// RUN:   | %check --check-prefix=ITEM --implicit-check-not=barrier
// RUN: %plan --gpu 'row_wise<640/64>(t,100)' 'row_wise<640/64>(t,100)' | %check --check-prefix=ITEM
// RUN: %plan --gpu 'touch<256>(t)' 'vectors<64>(t)' | %check --check-prefix=ITEM
// ITEM: {{^}}fused: {{[a-z_]+ [a-z_]+}};

// RUN: %plan --gpu 'touch<256/64>(t)' 'mirror_in_group<256/64>(t,b)' --ir \
// RUN:   | %check --check-prefix=GROUP
// GROUP: {{^}}fused:
// GROUP: @kweld_fused
// GROUP: store
// GROUP: barrier
// GROUP: load

// RUN: %plan --gpu 'touch<256>(t)' 'touch<256>(t+4)' | %check --check-prefix=APART
// RUN: %plan --gpu 'touch<256>(t)' 'vectors<64>(t+4)' | %check --check-prefix=APART
// RUN: %plan --gpu 'touch<256>(t)' 'as_bytes<256>(t+1)' | %check --check-prefix=APART
// RUN: %plan --gpu 'chunk<64>(t,5,300)' 'chunk<64>(t,4,256)' | %check --check-prefix=APART
// RUN: %plan --gpu 'touch<256/64>(t)' 'mirror_in_group<256/64>(t+4,b)' \
// RUN:   | %check --check-prefix=APART
// APART: refusal: cross_item_dependence

kernel void touch(global float *t) { t[get_global_id(0)] += 1; }
kernel void as_bytes(global uchar *t) { t[4 * get_global_id(0) + 3] += 1; }
kernel void vectors(global float *t) {
  vstore4(vload4(get_global_id(0), t) + 1, get_global_id(0), t);
}
kernel void by_rows(global float *t, int width) {
  int i = get_global_id(0), row = i / width, column = i % width;
  t[row * width + column] += row;
}
kernel void planar(global float *t) {
  t[(get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) +
    get_global_id(0)] += 1;
}
kernel void chunk(global float *t, int length, int n) {
  int first = get_global_id(0) * length, end = min(first + length, n);
  for (int i = first; i < end; ++i)
    t[i] += 1;
}
kernel void row_wise(global float *t, int width) {
  for (int j = get_local_id(0); j < width; j += get_local_size(0))
    t[get_group_id(0) * width + j] += 1;
}
kernel void mirror_in_group(global const float *t, global float *out) {
  out[get_global_id(0)] = t[(get_group_id(0) + 1) * get_local_size(0) - 1 - get_local_id(0)];
}
#if __OPENCL_C_VERSION__ >= 200
void bump(float *element) { *element += 1; }
kernel void helped(global float *t) { bump(t + get_global_id(0)); }
#endif

// `previous` is from the iteration before, so `lagging` reaches the element that `touch` updates.
// RUN: %plan --gpu 'touch<1>(t)' 'lagging<2>(t,1,8)' | %check --check-prefix=LAGGING
// LAGGING: refusal: unknown_index
kernel void lagging(global float *t, int first, int n) {
  global float *previous = 0;
  for (int k = 0; k < n; ++k) {
    if (k >= first && get_global_id(0) == 1)
      *previous *= 2;
    previous = t + k;
  }
}
