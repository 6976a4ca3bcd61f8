// RUN: %plan 'touch<256>(t)' 'other<256>(t,b)' | %check
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }

// CHECK: refusal: unspecified_group_size in 'other', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t, global float *b) { b[get_global_id(0)] = get_local_id(0); }

// Some sums of group ids are the same for any size.
// RUN: %plan 'touch<256>(t)' 'ported<256>(t,b)' | %check --check-prefix=ANY
// ANY: fused: touch ported;
kernel void ported(global float *t, global float *b) {
  const int group = get_group_id(0), size = get_local_size(0), own = get_local_id(0);
  const int i = own + size * group;
  b[i] = t[i] / (get_num_groups(0) * get_local_size(0));
}
// RUN: %plan 'narrowed<256>(t)' 'touch<256>(t)' | %check --check-prefix=NARROWED
// NARROWED: fused: narrowed touch;
kernel void narrowed(global float *t) {
  const int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
  if (i < 200) t[i] *= 2;
}
