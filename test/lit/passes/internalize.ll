; RUN: %opt -passes=kweld-internalize | %check

@kweld.memory.0 = external addrspace(1) global [0 x i8]

; CHECK-LABEL: @proven_private(
; CHECK: [[WINDOW:%.*]] = alloca [16 x i8]
; CHECK: call i64 @kweld.item(i32 0)
; CHECK: [[AT:%.*]] = sub i64
; CHECK: [[P:%.*]] = getelementptr i8, ptr [[WINDOW]], i64 [[AT]]
; CHECK: store i32 1, ptr [[P]]
define void @proven_private(i64 %i)
    !kweld.internalize !{!{!"private", i64 0, i64 16, i64 1, i64 2, i64 3, i64 4}} {
  %p = getelementptr i8, ptr addrspace(1) @kweld.memory.0, i64 %i
  store i32 1, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: @trusted_local(
; CHECK: [[WINDOW:%.*]] = call ptr addrspace(3) @kweld.scratch(i32 9,
; CHECK: [[SIZE:%.*]] = call i64 @kweld.formula(i32 9)
; CHECK: [[AT:%.*]] = urem i64 {{.*}}, [[SIZE]]
; CHECK: [[P:%.*]] = getelementptr i8, ptr addrspace(3) [[WINDOW]], i64 [[AT]]
; CHECK: call void @llvm.memset.p3.i64(ptr addrspace(3) [[P]],
define void @trusted_local(i64 %i) !kweld.internalize !{!{!"local", i64 0, i64 9}} {
  %p = getelementptr i8, ptr addrspace(1) @kweld.memory.0, i64 %i
  call void @llvm.memset.p1.i64(ptr addrspace(1) %p, i8 0, i64 8, i1 false)
  ret void
}
