// RUN: %plan 'touch<256>(t)' 'other<256>(t,b)' | %check
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }

// CHECK: refusal: opaque_argument in 'other', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t, read_only image2d_t b) { t[0] = get_image_width(b); }
