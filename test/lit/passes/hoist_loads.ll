; RUN: %opt -passes=kweld-hoist-loads | %check

@kweld.memory.0 = external addrspace(1) global [0 x i8]
@kweld.memory.1 = external addrspace(1) global [0 x i8]

; CHECK-LABEL: @past_the_last_item(
; CHECK: %next = getelementptr
; CHECK-NEXT: %first = load
; CHECK-NEXT: %second = load
; CHECK-NEXT: store
define float @past_the_last_item(i64 %i) {
  %own = getelementptr i8, ptr addrspace(1) @kweld.memory.0, i64 %i
  %first = load float, ptr addrspace(1) %own
  store float 0.0, ptr addrspace(1) %own
  store float %first, ptr addrspace(1) @kweld.memory.1
  %next = getelementptr i8, ptr addrspace(1) %own, i64 1024
  %second = load float, ptr addrspace(1) %next
  ret float %second
}

; CHECK-LABEL: @not_past_a_store_that_may_overlap(
; CHECK: store
; CHECK-NEXT: %second = load
define float @not_past_a_store_that_may_overlap(i64 %i) {
  %own = getelementptr i8, ptr addrspace(1) @kweld.memory.0, i64 %i
  %first = load float, ptr addrspace(1) @kweld.memory.1
  store float %first, ptr addrspace(1) %own
  %second = load float, ptr addrspace(1) @kweld.memory.0
  ret float %second
}

; CHECK-LABEL: @not_past_a_barrier(
; CHECK: barrier
; CHECK-NEXT: %second = load
define float @not_past_a_barrier() {
  %first = load float, ptr addrspace(1) @kweld.memory.1
  call void @_Z7barrierj(i32 3)
  %second = load float, ptr addrspace(1) @kweld.memory.0
  ret float %second
}

; CHECK-LABEL: @not_above_its_address(
; CHECK: store
; CHECK: %second = load
define float @not_above_its_address() {
  %index = load i64, ptr addrspace(1) @kweld.memory.1
  store i64 0, ptr addrspace(1) @kweld.memory.1
  %chosen = getelementptr i8, ptr addrspace(1) @kweld.memory.0, i64 %index
  %second = load float, ptr addrspace(1) %chosen
  ret float %second
}

declare void @_Z7barrierj(i32)
