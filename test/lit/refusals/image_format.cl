// Only 32-bit integers need no conversion, and each driver converts in its own way.
// RUN: %plan --other-driver --images=unorm8,64x32,a,t,b 'floats<64x32>(t,a)' 'floats<64x32>(b,t)' | %check
// RUN: %plan --other-driver --images=uint8,64x32,a,t,b 'integers<64x32>(t,a)' 'integers<64x32>(b,t)' \
// RUN:   | %check
// CHECK: refusal: image_format
// RUN: %plan --other-driver --images=uint32,64x32,a,t,b 'integers<64x32>(t,a)' 'integers<64x32>(b,t)' \
// RUN:   | %check --check-prefix=FUSED
// RUN: %plan --other-driver --images=unorm8,64x32,a,t,b 'floats<64x32>(t,a)' 'floats<64x32>(b,a)' \
// RUN:   | %check --check-prefix=FUSED
// FUSED: {{^}}fused:
// FUSED-NOT: refusal
#define HERE (int2)(get_global_id(0), get_global_id(1))
kernel void floats(write_only image2d_t out, read_only image2d_t in) {
  write_imagef(out, HERE, read_imagef(in, HERE) * 0.3f);
}
kernel void integers(write_only image2d_t out, read_only image2d_t in) {
  write_imageui(out, HERE, read_imageui(in, HERE) * 3);
}
