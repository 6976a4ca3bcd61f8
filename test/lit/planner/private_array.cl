// A cleared private array becomes a block fill, which must still give valid SPIR-V.
// RUN: %plan 'pick<64>(a,1)' 'pick<64>(a,2)' | %check
// CHECK: {{^}}fused: pick pick;
kernel void pick(global float *out, int j) {
  float values[4] = {0};
  values[j] = 1;
  out[get_global_id(0)] += values[j + 1];
}
