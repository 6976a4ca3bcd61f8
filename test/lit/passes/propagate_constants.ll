; RUN: %opt -passes=kweld-propagate-constants | %check

; A value of which only some bytes are fixed stays an argument.
; CHECK: %partly = call i16 @kweld.value.i16(i32 5)
; CHECK: call void @use(i16 513, i16 %partly, i64 -7)
define void @stage() !kweld.constants !{!{!"bytes", i64 4, i64 1, i64 2}, !{!"formula", i64 3, i64 -7}} {
  %fixed = call i16 @kweld.value.i16(i32 4)
  %partly = call i16 @kweld.value.i16(i32 5)
  %formula = call i64 @kweld.formula(i32 3)
  call void @use(i16 %fixed, i16 %partly, i64 %formula)
  ret void
}

declare i16 @kweld.value.i16(i32)
declare i64 @kweld.formula(i32)
declare void @use(i16, i16, i64)
