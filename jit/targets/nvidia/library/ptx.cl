// OpenCL C's scalar and geometric built-in functions for NVIDIA GPUs. Each is called
// ocl.NAME.TYPE, after the mangled type of its first parameter; builtins.cpp applies the scalar
// ones to vectors. Every operation is rounded as written: nothing here is contracted.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b
#define TEXT(a) TEXT_EXPANDED(a)
#define TEXT_EXPANDED(a) #a

// The built-in `name` for the type whose mangled name is CODE.
#define OWN(name) JOIN(name##_, CODE)
#define DEFINE(Result, name, ...)                                                                  \
  Result OWN(name)(__VA_ARGS__) __asm("ocl." #name "." TEXT(CODE));                                \
  Result OWN(name)(__VA_ARGS__)

#define OWN_FUNCTION(Result, name, code, parameters)                                               \
  Result name parameters __asm("ocl." #name "." #code);                                            \
  Result name parameters
#define OWN_GLOBAL

#include "integers.cl"
#include "own.cl"
#include "work_items.cl"

#define T float
#define CODE f
#define BITS uint
#define SUFFIXED(name) name##f
#include "math.cl"
#include "native.cl"
#undef T
#undef CODE
#undef BITS
#undef SUFFIXED

#define T double
#define CODE d
#define BITS ulong
#define SUFFIXED(name) name
#include "math.cl"
