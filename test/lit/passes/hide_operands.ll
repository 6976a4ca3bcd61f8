; RUN: %opt -passes=kweld-hide-operands,dce | %check

@kweld.memory.0 = external addrspace(1) global [0 x i8]

; CHECK-LABEL: @loaded_divisor(
; CHECK: [[WIDE:%.*]] = call i64 @kweld.formula(i32 7)
; CHECK: [[ZERO:%.*]] = trunc i64 [[WIDE]] to i32
; CHECK: [[HIDDEN:%.*]] = xor i32 %d, [[ZERO]]
; CHECK: sdiv i32 %x, [[HIDDEN]]
define i32 @loaded_divisor(i32 %x) !kweld.hidden !0 {
  %d = load i32, ptr addrspace(1) @kweld.memory.0
  %q = sdiv i32 %x, %d
  ret i32 %q
}

; CHECK-LABEL: @id_through_a_private_array(
; CHECK: [[HIDDEN:%.*]] = xor i64 %d,
; CHECK: urem i64 %x, [[HIDDEN]]
define i64 @id_through_a_private_array(i64 %x) !kweld.hidden !0 {
  %array = alloca [2 x i64]
  %id = call i64 @kweld.item(i32 0)
  store i64 %id, ptr %array
  %d = load i64, ptr %array
  %r = urem i64 %x, %d
  ret i64 %r
}

; CHECK-LABEL: @constants_without_a_result(
; CHECK: [[DIVISOR:%.*]] = xor i32 0,
; CHECK: udiv i32 %x, [[DIVISOR]]
; CHECK: [[FLOAT:%.*]] = bitcast i32 {{%.*}} to float
; CHECK: fptoui float [[FLOAT]] to i32
define i32 @constants_without_a_result(i32 %x) !kweld.hidden !0 {
  %d = sub i32 1, 1
  %q = udiv i32 %x, %d
  %n = fptoui float -2.0 to i32
  %sum = add i32 %q, %n
  ret i32 %sum
}

; CHECK-LABEL: @converted_vector(
; CHECK: xor <2 x i32>
; CHECK: [[HIDDEN:%.*]] = bitcast <2 x i32> {{%.*}} to <2 x float>
; CHECK: @_Z12convert_int2Dv2_f(<2 x float> [[HIDDEN]])
define <2 x i32> @converted_vector() !kweld.hidden !0 {
  %v = load <2 x float>, ptr addrspace(1) @kweld.memory.0
  %n = call <2 x i32> @_Z12convert_int2Dv2_f(<2 x float> %v)
  ret <2 x i32> %n
}

; CHECK-LABEL: @harmless(
; CHECK-NOT: xor
; CHECK: ret i32
define i32 @harmless(i32 %x) !kweld.hidden !0 {
  %scalar = call i32 @kweld.value.i32(i32 8)
  %loaded = load i32, ptr addrspace(1) @kweld.memory.0
  %odd = or i32 %loaded, 1
  %three = fptosi float 3.5 to i32
  %a = sdiv i32 %x, %scalar
  %b = sdiv i32 %a, %odd
  %c = sdiv i32 %b, %three
  ret i32 %c
}

; CHECK-LABEL: @merged_bits(
; CHECK: [[BITS:%.*]] = bitcast float %signed to i32
; CHECK: xor i32 [[BITS]],
; CHECK: xor i32 %merged,
; CHECK-NOT: xor
; CHECK: ret float
define float @merged_bits(float %x, float %y, i32 %a, i32 %b, ptr %p) !kweld.hidden !2 {
  %signed = call float @_Z8copysignff(float %y, float %x)
  %high = and i32 %a, -256
  %low = and i32 %b, 255
  %merged = or i32 %high, %low
  store i32 %merged, ptr %p
  %overlapping = or i32 %high, %b
  store i32 %overlapping, ptr %p
  ret float %signed
}

; CHECK-LABEL: @merged_bits_on_another_driver(
; CHECK-NEXT: @_Z8copysignff
; CHECK-NEXT: ret float %signed
define float @merged_bits_on_another_driver(float %x, float %y) !kweld.hidden !0 {
  %signed = call float @_Z8copysignff(float %y, float %x)
  ret float %signed
}

declare float @_Z8copysignff(float, float)
declare i64 @kweld.item(i32)
declare i32 @kweld.value.i32(i32)
declare <2 x i32> @_Z12convert_int2Dv2_f(<2 x float>)

!0 = !{!1}
!1 = !{!"zero", i64 7}
!2 = !{!1, !3}
!3 = !{!"merges"}
