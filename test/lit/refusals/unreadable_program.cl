// RUN: %plan 'touch<256>(t)' 'touch<256>(t)' | %check
// CHECK: refusal: unreadable_program in 'touch'{{.*}}POCL_DEVICE_ADDRESS_BITS
#ifdef POCL_DEVICE_ADDRESS_BITS
#define STEP 1
#else
#define STEP 2
#endif
kernel void touch(global float *t) { t[get_global_id(0)] += STEP; }
