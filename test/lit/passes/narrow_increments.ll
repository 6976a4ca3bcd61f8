; RUN: %opt -passes=kweld-narrow-increments,dce | %check

; CHECK: [[STEP:%.*]] = trunc i64 %step to i32
; CHECK-NEXT: [[NEXT:%.*]] = add i32 %i, [[STEP]]
; CHECK-NEXT: ret i32 [[NEXT]]
define i32 @next(i32 %i, i64 %step) {
  %wide = sext i32 %i to i64
  %sum = add nsw i64 %wide, %step
  %next = trunc i64 %sum to i32
  ret i32 %next
}
