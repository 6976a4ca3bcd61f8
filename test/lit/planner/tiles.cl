// Which stencils are tiled in time, on a CPU in bands and on a GPU in local memory.
#define XY const int x = get_global_id(0), y = get_global_id(1), i = y * n + x
// DEFINE: %{sizes} = --size=a,262144 --size=b,262144
// DEFINE: %{steps} = %{sizes} 'k<256x256>(b,a,256)' 'k<256x256>(a,b,256)' --times=4

// RUN: %plan --resident --options=-DCLAMPED %{steps} | %check --check-prefix=ONE
// RUN: %plan --resident --options=-DPERIODIC %{steps} | %check --check-prefix=ONE
// RUN: %plan --resident --options=-DMIRRORED %{steps} | %check --check-prefix=TWO
// ONE: tiled in time: 8 phases, 8 at a time on bands that narrow by 1 with each;
// TWO: tiled in time: 8 phases, 8 at a time on bands that narrow by 2 with each;

// RUN: %plan --ptx --options=-DCLAMPED %{steps} | %check --check-prefix=LOCAL
// RUN: %plan --ptx --options=-DPERIODIC %{steps} | %check --check-prefix=LOCAL
// RUN: %plan --ptx --options=-DMIRRORED %{steps} | %check --check-prefix=LOCAL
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
