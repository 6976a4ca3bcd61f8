// A property is trusted for the work-items and work-groups as launched, and for no others.
// RUN: %plan --gpu --no-barriers 'bump<256>(t)' 'gather<256>(t,i,b)' \
// RUN:   | %check --check-prefix=TRUSTED
// TRUSTED: {{^}}fused:
// TRUSTED: refusal: property_trusted
kernel void bump(global int *t) { t[get_global_id(0)] += 1; }
kernel void gather(global const int *t, global const int *index, global int *out) {
  out[get_global_id(0)] = t[index[get_global_id(0)]];
}

// RUN: %plan --gpu --no-barriers 'strided<64>(t,256)' 'gather<64>(t,i,b)' | %check
// RUN: %plan --gpu --no-barriers 'fill<256>(t,0)' 'scatter<256>(t,i)' | %check
// RUN: %plan --gpu 'bump<256>(t:private)' 'gather<256>(t:private,i,b)' 'reverse<256>(b,c)' | %check
// CHECK: unfused: {{gather|scatter|reverse}};
kernel void strided(global int *t, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0))
    t[i] += 1;
}
kernel void scatter(global int *t, global const int *index) { t[index[get_global_id(0)]] = 1; }
kernel void reverse(global const int *in, global int *out) {
  out[get_global_id(0)] = in[get_global_size(0) - 1 - get_global_id(0)];
}

// Trimmed rows are numbered at their new length.
// RUN: %plan --gpu --no-barriers 'columns<16x16>(t,16l)' 'gather<256>(t,i,b)' \
// RUN:   --then 'columns<16x16>(t,10l)' 'gather<256>(t,i,b)' | %check --check-prefixes=TRUSTED,GUARD
kernel void columns(global int *t, ulong width) {
  if (get_global_id(0) < width)
    t[get_global_id(1) * get_global_size(0) + get_global_id(0)] += 1;
}

// The first launch gives the kernel its work-group size.
// RUN: %plan --gpu 'bump<256/64>(a)' 'add<256/64>(a,t:local)' 'gather<256/64>(t:local,i,b)' \
// RUN:   --then 'bump<256/16>(a)' 'add<256/64>(a,t:local)' 'gather<256/64>(t:local,i,b)' \
// RUN:   | %check --check-prefixes=TRUSTED,GUARD
// RUN: %plan --gpu 'bump<256/16>(a)' 'add<256/64>(a,t:local)' 'gather<256/64>(t:local,i,b)' | %check
kernel void add(global const int *in, global int *out) {
  out[get_global_id(0)] += in[get_global_id(0)];
}

// An equal share holds an item's two elements only if they are neighbours.
// RUN: %plan --gpu 'two<512>(t:private,2l,1l)' 'gather<512>(t:private,i,b)' \
// RUN:   --then 'two<512>(t:private,1l,512l)' 'gather<512>(t:private,i,b)' \
// RUN:   | %check --check-prefixes=SHARE,GUARD
// RUN: %plan --gpu 'two<512>(t:private,1l,512l)' 'gather<512>(t:private,i,b)' \
// RUN:   | %check --check-prefix=STORED
// A share starts out empty, and `bump` reads the old content.
// RUN: %plan --gpu 'bump<256>(t:private)' 'gather<256>(t:private,i,b)' | %check --check-prefix=STORED
// SHARE: internalized: t;
// STORED: {{^}}fused:
// STORED-NEXT: internalized:;
kernel void two(global int *t, long stride, long apart) {
  t[get_global_id(0) * stride] = 1;
  t[get_global_id(0) * stride + apart] = 2;
}

// GUARD: fit: best
// GUARD-NEXT: fit: wrong
