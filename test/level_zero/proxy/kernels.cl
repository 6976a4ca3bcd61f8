kernel void add(global int *out, global const int *in, int k) {
  out[get_global_id(0)] = in[get_global_id(0)] + k;
}

kernel void times(global int *out, global const int *in, int k) {
  out[get_global_id(0)] = in[get_global_id(0)] * k;
}

// Eight bytes by value are no pointer argument, and no number is.
typedef struct {
  global int *out;
} Wrapped;
kernel void add_wrapped(Wrapped wrapped, global const int *in, long k, local int *scratch) {
  scratch[get_local_id(0)] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  wrapped.out[get_global_id(0)] = scratch[get_local_id(0)] + k;
}

int __attribute__((overloadable)) __spirv_SpecConstant(int id, int otherwise);
kernel void add_constant(global int *out, global const int *in, int k) {
  out[get_global_id(0)] = in[get_global_id(0)] + k * __spirv_SpecConstant(7, 1);
}

// This leaves no trace in SPIR-V but the lack of ContractionOff.
kernel void contractible(global int *out, global const int *in, int k) {
#pragma clang fp contract(fast)
  out[get_global_id(0)] = (float)in[get_global_id(0)] * k + 1.0f;
}

kernel void strict(global int *out, global const int *in, int k) {
#pragma OPENCL FP_CONTRACT OFF
  out[get_global_id(0)] = (float)in[get_global_id(0)] * k + 1.0f;
}
