; RUN: %opt -passes='kweld-expose-products,loop(loop-unroll-full),instsimplify,simplifycfg,kweld-contract-products' | %check

; CHECK-LABEL: @starts_with_a_product(
; CHECK-NOT: phi
; CHECK: call {{.*}}@llvm.fma.f32(float %a, float %b,
define float @starts_with_a_product(float %a, float %b, ptr %in) {
entry:
  %product = fmul contract float %a, %b
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ %product, %entry ], [ %more, %loop ]
  %at = getelementptr float, ptr %in, i64 %i
  %value = load float, ptr %at
  %more = fadd contract float %sum, %value
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 300
  br i1 %done, label %exit, label %loop
exit:
  ret float %more
}

; CHECK-LABEL: @starts_with_an_argument(
; CHECK: phi float
define float @starts_with_an_argument(float %a, ptr %in) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ %a, %entry ], [ %more, %loop ]
  %at = getelementptr float, ptr %in, i64 %i
  %value = load float, ptr %at
  %more = fadd contract float %sum, %value
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 300
  br i1 %done, label %exit, label %loop
exit:
  ret float %more
}
