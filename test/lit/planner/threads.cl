// Large lanes take two items for each thread, and load both before they store either.
// RUN: %plan --ptx 'update<1048576>(a,b,c)' 'update<524288>(d,e,f)' | %check --check-prefix=LARGE
// LARGE: global: 786432;
// LARGE-COUNT-6: ld.global
// LARGE-NOT: ld.global
// LARGE-COUNT-4: st.global

// Small ones take one, until the sizes ask for more.
// RUN: %plan --ptx 'update<1024>(a,b,c)' 'update<512>(d,e,f)' \
// RUN:   --then 'update<1048576>(a,b,c)' 'update<524288>(d,e,f)' | %check --check-prefix=SMALL
// SMALL: global: 1536;
// SMALL: fit: best
// SMALL-NEXT: fit: right
kernel void update(global float *x, global float *speed, global const float *force) {
  const size_t i = get_global_id(0);
  const float next = speed[i] + force[i], place = x[i];
  speed[i] = next;
  x[i] = place + next;
}
