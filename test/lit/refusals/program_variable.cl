// RUN: %plan --options=-cl-std=CL3.0 'touch<256>(t)' 'other<256>(t,b)' | %check
kernel void touch(global float *t) { t[get_global_id(0)] += 1; }
global float total;

// CHECK: refusal: program_variable in 'other', at {{.*}}:[[@LINE+1]]:
kernel void other(global float *t, global float *b) { total += t[get_global_id(0)]; }

// A fused kernel has its own copy of a constant, whose address must not get out.
// RUN: %plan --options=-cl-std=CL3.0 'touch<256>(t)' 'stores<256>(t)' | %check --check-prefix=OUT
// RUN: %plan --options=-cl-std=CL3.0 'touch<256>(t)' 'counts<256>(t)' | %check --check-prefix=OUT
// RUN: %plan --options=-cl-std=CL3.0 'touch<256>(t)' 'tests<256>(t)' | %check --check-prefix=OUT
// RUN: %plan --options=-cl-std=CL3.0 'touch<256>(t)' 'reads<256>(t)' | %check --check-prefix=READ
// OUT: refusal: program_variable in '{{stores|counts|tests}}'
// READ: {{^}}fused: touch reads;
constant int table[4] = {2, 3, 5, 7};
kernel void stores(global ulong *t) { t[get_global_id(0)] = (ulong)(table + get_global_id(0) % 4); }
kernel void counts(global int *t) { t[get_global_id(0)] = (int)((ulong)&total >> 12); }
kernel void tests(global int *t) { t[get_global_id(0)] = (ulong)table > t[get_global_id(0)]; }
kernel void reads(global int *t) {
  for (constant int *p = table + t[get_global_id(0)]; p != table + 4; ++p)
    t[get_global_id(0)] += *p + (p - table);
}
