; RUN: %opt -passes=kweld-lower-builtins | %check

; CHECK-LABEL: @vectors(ptr addrspace(1) %p
; CHECK: [[AT:%.*]] = mul i64 %i, 4
; CHECK: [[P:%.*]] = getelementptr float, ptr addrspace(1) %p, i64 [[AT]]
; CHECK: [[V:%.*]] = load <4 x float>, ptr addrspace(1) [[P]], align 4
; CHECK: store <4 x float> [[V]], ptr addrspace(1) {{.*}}, align 4
define void @vectors(ptr addrspace(1) noalias %p, i64 %i) {
  %v = call <4 x float> @_Z6vload4mPU3AS1Kf(i64 %i, ptr addrspace(1) %p)
  call void @_Z7vstore4Dv4_fmPU3AS1f(<4 x float> %v, i64 0, ptr addrspace(1) %p)
  ret void
}

; CHECK-LABEL: @half_keeps_its_rounding(
; CHECK: call spir_func void @_Z15vstore_half_rtzfmPDh(float %v, i64 0, ptr [[COPY:%.*]])
; CHECK: [[BITS:%.*]] = load i16, ptr [[COPY]]
; CHECK: store i16 [[BITS]], ptr addrspace(1)
define void @half_keeps_its_rounding(ptr addrspace(1) %p, i64 %i, float %v) {
  call void @_Z15vstore_half_rtzfmPU3AS1Dh(float %v, i64 %i, ptr addrspace(1) %p)
  ret void
}

; CHECK-LABEL: @minimum_and_types(
; CHECK: call i32 @llvm.umin.i32(i32 %a, i32 %b)
; CHECK-NOT: tbaa
; CHECK: ret void
define void @minimum_and_types(ptr addrspace(1) %p, i32 %a, i32 %b) {
  %least = call i32 @_Z3minjj(i32 %a, i32 %b)
  store i32 %least, ptr addrspace(1) %p, !tbaa !0
  ret void
}

declare <4 x float> @_Z6vload4mPU3AS1Kf(i64, ptr addrspace(1))
declare void @_Z7vstore4Dv4_fmPU3AS1f(<4 x float>, i64, ptr addrspace(1))
declare void @_Z15vstore_half_rtzfmPU3AS1Dh(float, i64, ptr addrspace(1))
declare i32 @_Z3minjj(i32, i32)

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
