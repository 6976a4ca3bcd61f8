// A launch that is spread over another's rows needs rows that are not empty.
// RUN: %plan 'grid<16x16>(a,8,8)' 'line<64>(b)' --then 'grid<16x16>(a,8,0)' 'line<64>(b)' \
// RUN:   --then 'grid<16x16>(a,0,8)' 'line<64>(b)' | %check --check-prefix=REUSED
// REUSED: {{^}}fused: grid line;
// REUSED: fit: best
// REUSED-NEXT: fit: best
// REUSED-NEXT: fit: wrong
// RUN: %plan 'grid<16x16>(a,0,8)' 'line<64>(b)' | %check --check-prefix=EMPTY
// EMPTY: unfused: grid;
// EMPTY-NEXT: unfused: line;
kernel void grid(global int *out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < width && y < height)
    out[16 * y + x] = 1;
}
kernel void line(global int *out) { out[get_global_id(0)] = 2; }
