// RUN: %plan --source --images=unorm8,64x32,a,t,b --dead=t 'scale<64x32>(t,a)' 'scale<64x32>(b,t)' \
// RUN:   | %check --check-prefix=CHAIN
// CHAIN: fused: scale scale;
// CHAIN-NEXT: internalized: t;
// CHAIN: read_only image2d_t
// CHAIN-NEXT: write_only image2d_t
// CHAIN-NOT: image2d_t
// CHAIN: read_imagef(
// CHAIN-NOT: _imagef(
// CHAIN: convert_uchar4_sat
// CHAIN-NOT: read_imagef(
// CHAIN: write_imagef(
// CHAIN-NOT: _imagef(
constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
#define HERE (int2)(get_global_id(0), get_global_id(1))
kernel void scale(write_only image2d_t out, read_only image2d_t in) {
  write_imagef(out, HERE, read_imagef(in, edge, HERE) * 0.3f);
}

// Sizes are values, so one plan serves them all, unless a read then leaves its own texel.
// RUN: %plan --images=float,64x32,a,t,b --images=float,128x8,c,u,d --images=float,8x8,v \
// RUN:   'scale<64x32>(t,a)' 'scale<64x32>(b,t)' --then 'scale<128x8>(u,c)' 'scale<128x8>(d,u)' \
// RUN:   --then 'scale<64x32>(v,a)' 'scale<64x32>(b,v)' | %check --check-prefix=SIZES
// SIZES: fused: scale scale;
// SIZES: fit: best
// SIZES-NEXT: fit: best
// SIZES-NEXT: fit: wrong

// RUN: %plan --images=float,64x32,a,t,b 'scale<64x32>(t,a)' 'sample<64x32>(b,t,sampler:18)' \
// RUN:   | %check --check-prefix=CENTRE
// CENTRE: fused: scale sample;
// RUN: %plan --images=float,64x32,a,t,b 'scale<64x32>(t,a)' 'sample<64x32>(b,t,sampler:34)' \
// RUN:   | %check --check-prefix=FILTERED
// RUN: %plan --images=float,64x32,a,t,b 'scale<64x32>(t,a)' 'sample<64x32>(b,t,sampler:19)' \
// RUN:   | %check --check-prefix=FILTERED
// RUN: %plan --images=float,64x32,a,t,b 'sample<64x32>(b,t,sampler:34)' 'scale<64x32>(t,a)' \
// RUN:   | %check --check-prefix=FILTERED
// FILTERED: refusal: cross_item_dependence{{.*}}may reach any texel
// RUN: %plan --images=float,64x32,a,t,b 'sample<64x32>(t,a,sampler:34)' 'scale<64x32>(b,t)' \
// RUN:   | %check --check-prefix=INPUT
// INPUT: fused: sample scale;
kernel void sample(write_only image2d_t out, read_only image2d_t in, sampler_t sampler) {
  write_imagef(out, HERE, read_imagef(in, sampler, convert_float2(HERE) + 0.5f));
}

// RUN: %plan --images=float,64x32,a,t,b 'shift<64x32>(t,a,1)' 'scale<64x32>(a,b)' \
// RUN:   | %check --check-prefix=OVERTAKES
// OVERTAKES: unfused: shift;
// OVERTAKES-NEXT: unfused: scale;
// RUN: %plan --images=float,64x32,a,t 'scale<64x32>(t,a)' 'shift<64x32>(a,t,1)' \
// RUN:   | %check --check-prefix=CLAMPED
// CLAMPED: refusal: cross_item_dependence
// RUN: %plan --images=float,64x32,a,t,b --dead=t 'scale<64x32>(t,a)' 'shift<64x32>(b,t,1)' \
// RUN:   | %check --check-prefix=AGAIN
// AGAIN: fused: scale shift;
// AGAIN-NEXT: internalized: t;
kernel void shift(write_only image2d_t out, read_only image2d_t in, int by) {
  int2 here = HERE;
  if (here.x < get_image_width(out) && here.y < get_image_dim(out).y)
    write_imagef(out, here, read_imagef(in, edge, here + (int2)(by, 0)));
}

// RUN: %plan --images=float,64x32,a,b,c,d,e,f,g,h,i,j 'scale<64x32>(b,a)' 'scale<64x32>(c,b)' \
// RUN:   'scale<64x32>(d,c)' 'scale<64x32>(e,d)' 'scale<64x32>(f,e)' 'scale<64x32>(g,f)' \
// RUN:   'scale<64x32>(h,g)' 'scale<64x32>(i,h)' 'scale<64x32>(j,i)' | %check --check-prefix=MANY
// MANY: refusal: resource_limit{{.*}}images
