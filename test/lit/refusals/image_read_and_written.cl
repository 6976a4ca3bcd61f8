// RUN: %plan --other-driver --images=uint32,64x32,a,t 'triple<64x32>(t,a)' 'triple<64x32>(a,t)' | %check
// CHECK: refusal: image_read_and_written in 'triple' and 'triple', buffer 'out'
// RUN: %plan --images=uint32,64x32,a,t 'triple<64x32>(t,a)' 'triple<64x32>(a,t)' \
// RUN:   | %check --check-prefix=COHERENT
// COHERENT: {{^}}fused: triple triple;
kernel void triple(write_only image2d_t out, read_only image2d_t in) {
  int2 here = (int2)(get_global_id(0), get_global_id(1));
  write_imageui(out, here, read_imageui(in, here) * 3);
}
