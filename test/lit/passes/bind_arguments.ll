; RUN: %opt -passes=kweld-bind-arguments,sroa,dce | %check

target datalayout = "e-i64:64"
%view = type { i32, ptr addrspace(1) }
@shared = internal addrspace(3) global float undef

; CHECK-LABEL: @kernel(
; CHECK: [[OFFSET:%.*]] = call i64 @kweld.value.i64(i32 8)
; CHECK: [[OUT:%.*]] = getelementptr i8, ptr addrspace(1) @kweld.memory.0, i64 [[OFFSET]]
; CHECK: [[BITS:%.*]] = call i32 @kweld.value.i32(i32 16)
; CHECK: [[X:%.*]] = bitcast i32 [[BITS]] to float
; CHECK: [[SCRATCH:%.*]] = call ptr addrspace(3) @kweld.scratch(i32 5, i32 20)
; CHECK: [[COUNT:%.*]] = call i32 @kweld.value.i32(i32 32)
; CHECK: store float [[X]], ptr addrspace(1) [[OUT]]
; CHECK: store float [[X]], ptr addrspace(3) [[SCRATCH]]
; CHECK: store float [[X]], ptr addrspace(3) @shared.1
; CHECK: store i32 [[COUNT]], ptr addrspace(1) @kweld.memory.1
define void @kernel(ptr addrspace(1) %out, float %x, ptr addrspace(3) %scratch, ptr byval(%view) %view)
    !kweld.arguments !{!{!"memory", i64 0, i64 8}, !{!"value", i64 16}, !{!"local", i64 5, i64 20},
                       !{!"value", i64 32, i64 8, i64 1, i64 -1}} {
  store float %x, ptr addrspace(1) %out
  store float %x, ptr addrspace(3) %scratch
  store float %x, ptr addrspace(3) @shared
  %count = load i32, ptr %view
  %field = getelementptr i8, ptr %view, i64 8
  %data = load ptr addrspace(1), ptr %field
  store i32 %count, ptr addrspace(1) %data
  ret void
}
