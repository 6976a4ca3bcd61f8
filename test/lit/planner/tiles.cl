// Which stencils are tiled in time, on a CPU in bands and on a GPU in local memory.
#define XY const int x = get_global_id(0), y = get_global_id(1), i = y * n + x
// DEFINE: %{sizes} = --size=a,262144 --size=b,262144
// DEFINE: %{steps} = %{sizes} 'k<256x256>(b,a,256)' 'k<256x256>(a,b,256)' --times=4

// RUN: %plan --resident --options=-DCLAMPED %{steps} | %check --check-prefix=ONE
// RUN: %plan --resident --options=-DPERIODIC %{steps} | %check --check-prefix=ONE
// RUN: %plan --resident --options=-DMIRRORED %{steps} | %check --check-prefix=TWO
// RUN: %plan --resident --options=-DWRAPPED_TWICE %{steps} | %check --check-prefix=ONE
// RUN: %plan --resident --options=-DBY_ABS %{steps} | %check --check-prefix=ONE
// ONE: tiled in time: 8 phases, 8 at a time on bands that narrow by 1 with each;
// TWO: tiled in time: 8 phases, 8 at a time on bands that narrow by 2 with each;

// RUN: %plan --ptx --options=-DCLAMPED %{steps} | %check --check-prefix=LOCAL
// RUN: %plan --ptx --options=-DPERIODIC %{steps} | %check --check-prefix=LOCAL
// RUN: %plan --ptx --options=-DMIRRORED %{steps} | %check --check-prefix=LOCAL
// RUN: %plan --ptx --options=-DWRAPPED_TWICE %{steps} | %check --check-prefix=LOCAL
// RUN: %plan --ptx --options=-DBY_ABS %{steps} | %check --check-prefix=LOCAL
// LOCAL: tiled in time: 8 phases in {{[0-9]}} passes

// Without a bound on the distance there is no halo.
// RUN: %plan --resident --options=-DTRANSPOSED %{steps} | %check --check-prefix=FAR
// RUN: %plan --ptx --options=-DTRANSPOSED %{steps} | %check --check-prefix=FAR
// FAR: resident: 8 phases, 7 device-wide barriers;
kernel void k(global float *out, global const float *a, int n) {
  XY;
#if CLAMPED
  out[i] = a[max(y - 1, 0) * n + x] + a[y * n + min(x + 1, n - 1)];
#elif PERIODIC
  out[i] = a[(y + 1) % n * n + x] + a[y * n + (x == 0 ? n - 1 : x - 1)];
#elif MIRRORED
  out[i] = a[(y < 2 ? 2 - y : y - 2) * n + x] + a[i];
#elif WRAPPED_TWICE
  out[i] = a[((y - 1) % n + n) % n * n + x] + a[y * n + ((x + 1) % n + n) % n];
#elif BY_ABS
  out[i] = a[abs(y - 1) * n + x] + a[y * n + abs(x - 1)];
#else
  out[i] = a[x * n + y] + a[i];
#endif
}

// A halo that grows with a scalar is guarded.
// RUN: %plan --resident %{sizes} 'shift<256x200>(b,a,256,1)' 'shift<256x200>(a,b,256,1)' --times=4 \
// RUN:   --then 'shift<256x200>(b,a,256,9)' 'shift<256x200>(a,b,256,9)' --times=4 \
// RUN:   | %check --check-prefix=GUARD
// GUARD: tiled in time
// GUARD: fit: best
// GUARD-NEXT: fit: wrong
kernel void shift(global float *out, global const float *a, int n, int rows) {
  XY;
  out[i] = a[i + rows * n] + a[i];
}

// A point source rides along, wherever it is.
// RUN: %plan --ptx --options=-DCLAMPED %{sizes} 'k<256x256>(b,a,256)' 'excite<1>(b,3000)' \
// RUN:   'k<256x256>(a,b,256)' --times=4 --then 'k<256x256>(b,a,256)' 'excite<1>(b,44444)' \
// RUN:   'k<256x256>(a,b,256)' --times=4 | %check --check-prefix=SOURCE
// SOURCE: tiled in time: 12 phases
// SOURCE: fit: best
// SOURCE-NEXT: fit: best
kernel void excite(global float *a, int at) { a[at] += 1; }

// Large fields get no copy in the workspace, so each pass stores only what it does not load.
// RUN: %plan --ptx --options=-DCLAMPED --size=a,268435456 --size=b,268435456 \
// RUN:   'k<8192x8192>(b,a,8192)' 'k<8192x8192>(a,b,8192)' --times=4 | %check --check-prefix=LARGE
// LARGE: tiled in time: 8 phases in 2 passes, up to 7 at a time

// On a grid that is all edge, the steps touch no field.
// RUN: %plan --ptx --size=a,432 --size=b,432 'inner<40x4/8x2>(b,a,36,3)' \
// RUN:   'inner<40x4/8x2>(a,b,36,3)' --times=2 | %check --check-prefix=EMPTY
// EMPTY-NOT: tiled in time
// EMPTY: fit: best
kernel void inner(global float *out, global const float *a, int n, int rows) {
  XY;
  if (x >= 2 && x < n - 2 && y >= 2 && y < rows - 2)
    out[i] = a[i + n];
}

// A kernel that copies ghost cells along all four edges runs as rows and columns apart.
// DEFINE: %{ghosts} = %{sizes} 'wrap<254>(a,256)' 'inside<254x254+1x1>(b,a,256)' \
// DEFINE:   'wrap<254>(b,256)' 'inside<254x254+1x1>(a,b,256)' --times=4
// RUN: %plan --resident %{ghosts} | %check --check-prefix=GHOSTS
// GHOSTS: tiled in time: 24 phases
// Not if a later edge needs what an earlier one overwrites.
// RUN: %plan --resident --options=-DEARLY %{ghosts} | %check --check-prefix=WHOLE
// WHOLE: resident: 16 phases
kernel void wrap(global float *a, int n) {
  const int i = get_global_id(0) + 1;
  const float old = a[i];
  a[i] = a[(n - 2) * n + i], a[(n - 1) * n + i] = a[n + i];
#if EARLY
  a[i * n] = old;
#else
  a[i * n] = a[i * n + n - 2], a[i * n + n - 1] = a[i * n + 1];
#endif
}
kernel void inside(global float *out, global const float *a, int n) {
  XY;
  out[i] = a[i - n] + a[i + 1] + a[i + n];
}

// On a CPU, a probe may move from step to step.
// RUN: %plan --resident --options=-DCLAMPED %{sizes} \
// RUN:   'k<256x256>(b,a,256)' 'probe<1>(o,b,9,0)' 'k<256x256>(a,b,256)' 'probe<1>(o,a,9000,1)' \
// RUN:   'k<256x256>(b,a,256)' 'probe<1>(o,b,60000,2)' 'k<256x256>(a,b,256)' 'probe<1>(o,a,70,3)' --then \
// RUN:   'k<256x256>(b,a,256)' 'probe<1>(o,b,50000,4)' 'k<256x256>(a,b,256)' 'probe<1>(o,a,3,5)' \
// RUN:   'k<256x256>(b,a,256)' 'probe<1>(o,b,7000,6)' 'k<256x256>(a,b,256)' 'probe<1>(o,a,30000,7)' \
// RUN:   | %check --check-prefix=PROBE
// PROBE: tiled in time: 8 phases
// PROBE: fit: best
// PROBE-NEXT: fit: best
// Once plans have failed their guards, the next also lets it lie beyond the rows that are swept.
// DEFINE: %{probed} = 'inside<254x254+1x1>(b,a,256)' 'probe<1>(o,b,9000,0)' 'inside<254x254+1x1>(a,b,256)' \
// DEFINE:   'probe<1>(o,a,8000,1)' 'inside<254x254+1x1>(b,a,256)'
// DEFINE: %{roams} = %{sizes} %{probed} 'probe<1>(o,b,7000,2)' --then %{probed} 'probe<1>(o,b,65535,2)'
// RUN: %plan --resident %{roams} | %check --check-prefix=TIGHT
// RUN: %plan --resident --again %{roams} | %check --check-prefix=LOOSE
// TIGHT: fit: wrong
// LOOSE: tiled in time: 6 phases
// LOOSE-NOT: fit: wrong
kernel void probe(global float *log, global const float *a, int at, int step) { log[step] = a[at]; }

// So may items take every other cell, and groups stage their cells in local memory.
// RUN: %plan --resident %{sizes} 'colour<127x254>(a,256,0)' 'colour<127x254>(a,256,1)' --times=4 \
// RUN:   | %check --check-prefix=ONE
// RUN: %plan --resident %{sizes} 'staged<256x256/16x1>(b,a,256)' 'staged<256x256/16x1>(a,b,256)' \
// RUN:   --times=4 | %check --check-prefix=ONE
kernel void colour(global float *a, int n, int red) {
  const int y = get_global_id(1) + 1, i = y * n + 2 * get_global_id(0) + 1 + ((y + red) & 1);
  a[i] = a[i - 1] + a[i + n];
}
kernel void staged(global float *out, global const float *a, int n) {
  XY;
  local float row[17];
  const int l = get_local_id(0);
  row[l] = a[i];
  if (l == 15)
    row[16] = a[y * n + min(x + 1, n - 1)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = row[l] + row[l + 1];
}

// A loop may load the halo, run over the neighbours, or walk through the planes.
// RUN: %plan --resident %{sizes} 'gathers<256x256/16x16>(b,a,256)' \
// RUN:   'gathers<256x256/16x16>(a,b,256)' --times=4 | %check --check-prefix=LOOP
// RUN: %plan --ptx %{sizes} 'box<256x256>(b,a,256,1)' 'box<256x256>(a,b,256,1)' --times=4 \
// RUN:   --then 'box<256x256>(b,a,256,2)' 'box<256x256>(a,b,256,2)' --times=4 \
// RUN:   | %check --check-prefixes=LOOP,WIDER
// RUN: %plan --resident --size=a,4194304 --size=b,4194304 'planes<256x256>(b,a,256,16)' \
// RUN:   'planes<256x256>(a,b,256,16)' --times=4 | %check --check-prefix=ONE
// RUN: %plan --resident --size=a,4194304 --size=b,4194304 'planes<256x256>(b,a,256,16)' \
// RUN:   'planes<256x256>(a,b,256,16)' 'probe<1>(c,a,500000,0)' --times=4 | %check --check-prefix=POINT
// RUN: %plan --resident %{sizes} 'within<256x256>(b,a,256,2)' 'within<256x256>(a,b,256,2)' \
// RUN:   --times=4 | %check --check-prefix=TWO
// POINT: tiled in time: 12 phases
// LOOP: tiled in time: 8 phases
// WIDER: fit: best
// WIDER-NEXT: fit: wrong
kernel void gathers(global float *out, global const float *a, int n) {
  XY;
  local float tile[18 * 18];
  const int lx = get_local_id(0), ly = get_local_id(1);
  const int left = get_group_id(0) * 16 - 1, top = get_group_id(1) * 16 - 1;
  for (int j = ly * 16 + lx; j < 18 * 18; j += 256)
    tile[j] = a[clamp(top + j / 18, 0, n - 1) * n + clamp(left + j % 18, 0, n - 1)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[ly * 18 + lx] + tile[(ly + 2) * 18 + lx + 2];
}
kernel void box(global float *out, global const float *a, int n, int radius) {
  XY;
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx)
      sum += a[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
  out[i] = sum;
}
kernel void within(global float *out, global const float *a, int n, int radius) {
  XY;
  float sum = 0;
  for (int row = max(y - radius, 0); row <= min(y + radius, n - 1); ++row)
    sum += a[row * n + x];
  out[i] = sum;
}
kernel void planes(global float *out, global const float *a, int n, int depth) {
  XY;
  if (y > 0 && y < n - 1)
    for (int z = 1; z < depth - 1; ++z) {
      const int at = z * n * n + i;
      out[at] = a[at - n] + a[at + n] + a[at - n * n] + a[min(z + 2, depth - 1) * n * n + i];
    }
}

// A refusal says what kept its launches out of both kinds of kernel.
// RUN: %plan --ptx --options=-DTRANSPOSED --size=a,268435456 --size=b,268435456 \
// RUN:   'k<8192x8192>(b,a,8192)' 'k<8192x8192>(a,b,8192)' --times=4 | %check --check-prefix=WHY
// WHY: not resident, as 'k' is so long that its own launch is as fast; not tiled, as 'k' writes beside
