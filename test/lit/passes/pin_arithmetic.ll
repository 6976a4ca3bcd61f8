; RUN: %opt -passes=kweld-pin-arithmetic,kweld-contract-products,dce | %check --check-prefixes=ALL,FMA,CPU
; RUN: %opt -passes='kweld-pin-arithmetic<no-fma>,kweld-contract-products,dce' | %check --check-prefixes=ALL,PLAIN
; RUN: %opt -passes='kweld-pin-arithmetic<ptx>,kweld-contract-products,dce' | %check --check-prefixes=ALL,FMA,PTX

; ALL-LABEL: @one_expression(
; FMA-NEXT: call float @llvm.fma.f32(float %a, float %b, float %c)
; PLAIN-NEXT: [[PRODUCT:%.*]] = fmul float %a, %b
; PLAIN-NEXT: fadd float [[PRODUCT]], %c
define float @one_expression(float %a, float %b, float %c) {
  %r = call float @llvm.fmuladd.f32(float %a, float %b, float %c)
  ret float %r
}

; ALL-LABEL: @separate_statements_stay_apart(
; ALL-NEXT: %t = fmul float
; ALL-NEXT: %r = fadd float
define float @separate_statements_stay_apart(float %a, float %b, float %c) {
  %t = fmul float %a, %b
  %r = fadd float %t, %c
  ret float %r
}

; ALL-LABEL: @product_of_constants(
; CPU-NEXT: fadd float 6.000000e+00, %c
; PTX-NEXT: call float @llvm.fma.f32(float 2.000000e+00, float 3.000000e+00, float %c)
define float @product_of_constants(float %c) {
  %two = fadd float 1.0, 1.0
  %r = call float @llvm.fmuladd.f32(float %two, float 3.0, float %c)
  ret float %r
}

; ALL-LABEL: @contractible_difference(
; FMA-NEXT: [[NEGATED:%.*]] = fneg double %a
; FMA-NEXT: call double @llvm.fma.f64(double [[NEGATED]], double %b, double %c)
; PLAIN-NEXT: fmul double
; PLAIN-NEXT: fsub double
define double @contractible_difference(double %a, double %b, double %c) {
  %t = fmul contract double %a, %b
  %r = fsub contract double %c, %t
  ret double %r
}

; ALL-LABEL: @earlier_of_two_products(
; FMA-NEXT: %u = fmul float %c, %d
; FMA-NEXT: call float @llvm.fma.f32(float %a, float %b, float %u)
define float @earlier_of_two_products(float %a, float %b, float %c, float %d) {
  %t = fmul contract float %a, %b
  %u = fmul contract float %c, %d
  %r = fadd contract float %u, %t
  ret float %r
}

; No flag is left that would let it contract with the next kernel's sum.
; ALL-LABEL: @stored_product(
; ALL-NEXT: %t = fmul float %a, %b
define void @stored_product(float %a, float %b, ptr %p) {
  %t = fmul contract float %a, %b
  store float %t, ptr %p
  ret void
}

; ALL-LABEL: @division(
; CPU-NEXT: %loose = fdiv <2 x float> %a, %b
; PTX-NEXT: [[LOOSE:%.*]] = call spir_func <2 x float> @_Z11half_divideDv2_fS_(<2 x float> %a, <2 x float> %b)
; PTX-NEXT: %exact = fdiv <2 x float> [[LOOSE]], %b
; PTX-NEXT: fmul <2 x float> %exact, <float 2.500000e-01, float 2.500000e-01>
define <2 x float> @division(<2 x float> %a, <2 x float> %b) {
  %loose = fdiv <2 x float> %a, %b, !fpmath !0
  %exact = fdiv <2 x float> %loose, %b
  %quarter = fdiv <2 x float> %exact, <float 4.0, float 4.0>, !fpmath !0
  ret <2 x float> %quarter
}

; ALL-LABEL: @quotient_in_a_sum(
; CPU-NEXT: %q = fdiv float %a, %b
; PTX-NEXT: call spir_func float @_Z18__kweld_divide_addfff(float %a, float %b, float %c)
define float @quotient_in_a_sum(float %a, float %b, float %c) {
  %q = fdiv contract float %a, %b, !fpmath !0
  %r = fadd contract float %q, %c
  ret float %r
}

; ALL-LABEL: @inverse_root(
; CPU-NEXT: @_Z4sqrtf(float %a)
; PTX-NEXT: call spir_func float @_Z12native_rsqrtf(float %a)
; PTX-NEXT: ret
define float @inverse_root(float %a) {
  %root = call spir_func float @_Z4sqrtf(float %a), !fpmath !0
  %r = fdiv float 1.0, %root, !fpmath !0
  ret float %r
}

declare spir_func float @_Z4sqrtf(float)

!0 = !{float 2.5}
