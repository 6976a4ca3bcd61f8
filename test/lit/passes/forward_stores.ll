; RUN: %opt -passes=kweld-forward-stores | %check

@kweld.memory.0 = external addrspace(1) global [0 x i8]
@kweld.memory.1 = external addrspace(1) global [0 x i8]

; CHECK-LABEL: @past_another_memory(
; CHECK: [[BITS:%.*]] = bitcast float %x to i32
; CHECK: ret i32 [[BITS]]
define i32 @past_another_memory(float %x, i64 %i) {
  %other = getelementptr i8, ptr addrspace(1) @kweld.memory.1, i64 %i
  store float %x, ptr addrspace(1) @kweld.memory.0
  store float 0.0, ptr addrspace(1) %other
  %v = load i32, ptr addrspace(1) @kweld.memory.0
  ret i32 %v
}

; CHECK-LABEL: @not_past_a_store_that_may_overlap(
; CHECK: ret float %v
define float @not_past_a_store_that_may_overlap(float %x, i64 %i) {
  %other = getelementptr i8, ptr addrspace(1) @kweld.memory.0, i64 %i
  store float %x, ptr addrspace(1) @kweld.memory.0
  store i8 0, ptr addrspace(1) %other
  %v = load float, ptr addrspace(1) @kweld.memory.0
  ret float %v
}

; CHECK-LABEL: @not_past_a_barrier(
; CHECK: ret float %v
define float @not_past_a_barrier(float %x) {
  store float %x, ptr addrspace(1) @kweld.memory.0
  call void @_Z7barrierj(i32 3)
  %v = load float, ptr addrspace(1) @kweld.memory.0
  ret float %v
}

; CHECK-LABEL: @not_from_one_path_only(
; CHECK: ret float %v
define float @not_from_one_path_only(float %x, i1 %taken) {
  br i1 %taken, label %write, label %read
write:
  store float %x, ptr addrspace(1) @kweld.memory.0
  br label %read
read:
  %v = load float, ptr addrspace(1) @kweld.memory.0
  ret float %v
}

declare void @_Z7barrierj(i32)
