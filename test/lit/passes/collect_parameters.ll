; RUN: %opt -passes=kweld-collect-parameters | %check

@kweld.memory.0 = external addrspace(1) global [0 x i8]
@kweld.memory.1 = external addrspace(1) global [0 x i8]
@kweld.memory.2 = external addrspace(1) global [0 x i8]

; The value at 8 is asked for twice and passed once. Memory 2 and the value at 12 are not used.
; CHECK: define spir_kernel void @kweld_fused(ptr addrspace(1) noalias readonly %0, ptr addrspace(1) noalias %1, i32 %2)
; CHECK-SAME: !kweld.parameters
; CHECK-NEXT: %v = load i32, ptr addrspace(1) %0
; CHECK-NEXT: %sum = add i32 %v, %2
; CHECK-NEXT: %product = mul i32 %sum, %2
; CHECK: !{!"memory", i64 1, i64 0}
; CHECK: !{!"memory", i64 0, i64 1}
; CHECK: !{!"value", i64 8, i64 4}
define void @stage.1() !kweld.kernel !{} {
  %first = call i32 @kweld.value.i32(i32 8)
  %second = call i32 @kweld.value.i32(i32 8)
  %dead = call i32 @kweld.value.i32(i32 12)
  %v = load i32, ptr addrspace(1) @kweld.memory.1
  %sum = add i32 %v, %first
  %product = mul i32 %sum, %second
  store i32 %product, ptr addrspace(1) @kweld.memory.0
  ret void
}

declare i32 @kweld.value.i32(i32)
