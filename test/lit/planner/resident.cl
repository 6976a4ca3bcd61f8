// Which parts become phases of a resident kernel, and where it has barriers.
#define I get_global_id(0)
kernel void gather(global int *out, global const int *a, int step) { out[I] = a[a[I]] + step; }

// One plan serves other sizes and scalars.
// RUN: %plan --ptx 'gather<1024>(b,a,1)' 'gather<1024>(a,b,2)' 'gather<1024>(b,a,3)' \
// RUN:   'gather<1024>(a,b,4)' --then 'gather<512>(b,a,5)' 'gather<512>(a,b,6)' \
// RUN:   'gather<512>(b,a,7)' 'gather<512>(a,b,8)' | %check --check-prefix=STEPS
// STEPS: fused: gather gather gather gather;
// STEPS: resident: 4 phases, 3 device-wide barriers;
// STEPS: fit: best
// STEPS-NEXT: fit: best

// Two launches, large ones, and a plan that another runtime launches stay apart.
// RUN: %plan --ptx 'gather<1024>(b,a,1)' 'gather<1024>(a,b,1)' | %check --check-prefix=APART
// RUN: %plan --ptx 'gather<90000000>(b,a,1)' 'gather<90000000>(a,b,1)' --times=2 \
// RUN:   | %check --check-prefix=APART
// RUN: %plan --ptx --exported 'gather<1024>(b,a,1)' 'gather<1024>(a,b,1)' --times=2 \
// RUN:   | %check --check-prefix=APART
// APART-NOT: resident
// APART: refusal: {{.*}}unknown_index

// A plan that was made for small ranges asks for a better one at large ones.
// RUN: %plan --ptx 'gather<1024>(b,a,1)' 'gather<1024>(a,b,1)' --times=2 \
// RUN:   --then 'gather<90000000>(b,a,1)' 'gather<90000000>(a,b,1)' --times=2 \
// RUN:   | %check --check-prefix=GROWS
// GROWS: fit: best
// GROWS-NEXT: fit: right

// No launch may come near a display's watchdog.
// RUN: %plan --ptx 'spin<1024>(b,a,90000000)' 'spin<1024>(a,b,90000000)' --times=2 \
// RUN:   | %check --check-prefix=APART
kernel void spin(global int *out, global const int *a, int rounds) {
  int x = a[a[I]];
  for (int i = 0; i < rounds; ++i) x = x * x + 1;
  out[I] = x;
}

// The last group to finish adds the parts up, in groups of another size.
// RUN: %plan --ptx 'sum<2048/128>(p,a,9000)' 'sum<64/64>(s,p,16)' 'scale<1024>(a,s)' \
// RUN:   | %check --check-prefix=SUM
// SUM: resident: 3 phases, 1 device-wide barrier, 1 phase run by the last group to finish;
// SUM: bar.sync 1,
kernel void sum(global float *out, global const float *a, int count) {
  local float s[128];
  const int l = get_local_id(0);
  s[l] = 0;
  for (int i = I; i < count; i += get_global_size(0)) s[l] += a[i];
  for (int w = get_local_size(0) / 2; w > 0; w /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < w) s[l] += s[l + w];
  }
  if (l == 0) out[get_group_id(0)] = s[0];
}
kernel void scale(global float *a, global const float *by) { a[I] /= *by; }

// Independent parts that leave a GPU idle run side by side, with no counters.
// RUN: %plan --ptx 'sum<2048/128>(p,a,9000000)' 'rows<1024/128>(q,b,7000)' | %check --check-prefix=BESIDE
// BESIDE: resident: 2 phases, 0 device-wide barriers;
// BESIDE-NOT: atom
kernel void rows(global int *out, global const int *a, int rounds) {
  local int s[128];
  int x = 0;
  for (int i = 0; i < rounds; ++i) {
    s[get_local_id(0)] = a[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    x = x * x + s[127 - get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[a[I]] = x;
}

// Between barriers, groups that compute for long would fall unevenly on the compute units.
// RUN: %plan --ptx 'rows<1024/128>(b,a,7000)' 'rows<1024/128>(a,b,7000)' --times=2 \
// RUN:   | %check --check-prefix=HEAVY
// HEAVY: not resident, as 'rows' is so long that its own launch is as fast

// Small groups with barriers would leave most of a large group's items idle, round after round.
// RUN: %plan --ptx 'rows<131072/128>(b,a,1)' 'swaps<131072/512>(a,b)' --times=2 \
// RUN:   | %check --check-prefix=IDLE
// IDLE: would leave too many items idle

// A short copy is not worth compiling a long kernel with barriers again, however few its items.
// RUN: %plan --ptx 'scale<128>(a,s)' 'rows<128/128>(b,c,262144)' | %check --check-prefix=LONG
// LONG: nothing_to_gain

// A CPU runs a long grid-stride loop in lockstep, a whole group on each thread.
// RUN: %plan --ir 'sum<2048/128>(p,a,900000)' | %check --check-prefix=SERIAL
// SERIAL: global: 16 in given groups;
// SERIAL: ; threads: groups
// SERIAL-NOT: barrier

// A kernel that waits for another group relies on the order in which the driver starts them.
// RUN: %plan --ptx 'waits<1024/64>(b,a)' 'waits<1024/64>(a,b)' --times=2 \
// RUN:   | %check --check-prefix=WAITS
// WAITS-NOT: resident
// WAITS: unfused: waits;
kernel void waits(global int *out, global int *a) {
  while (I >= 64 && atomic_add(out + I - 64, 0) == 0) {}
  atomic_xchg(out + I, a[a[I]] | 1);
}

// NVIDIA's driver vouches for groups of 256, and takes larger ones that are required.
// RUN: %plan --ptx 'scale<1024>(a,s)' 'swaps<1024/512>(b,a)' | %check --check-prefix=LARGE
// LARGE: .reqntid 512, 1, 1
kernel void swaps(global float *out, global const float *a) {
  out[I] = a[get_group_id(0) * 512 + 511 - get_local_id(0)];
}
