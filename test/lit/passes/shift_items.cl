// Each element has one global id, whatever the launches' offsets.
// RUN: %plan --gpu 'touch<200>(t)' 'touch<180+50>(t)' | %check
// RUN: %plan --gpu 'touch<180+50>(t)' 'touch<180+50>(t)' 'touch<200>(t)' | %check
// CHECK: {{^}}fused: touch touch
// CHECK: global: 230;
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }
