; RUN: %opt -passes=kweld-fuse-bodies | %check

define void @stage.1() {
  %item = call i64 @kweld.item(i32 0)
  call void @use(i64 %item)
  ret void
}

; CHECK-LABEL: @fused(
; CHECK: [[X:%.*]] = call i64 @kweld.item(i32 0)
; CHECK: [[COUNT:%.*]] = call i64 @kweld.formula(i32 7)
; CHECK: icmp ult i64 [[X]], [[COUNT]]
; CHECK: br i1 {{.*}}, label %[[INSIDE:.*]], label %[[AFTER:.*]]
; CHECK: [[INSIDE]]:
; CHECK-NEXT: call void @use(i64 [[X]])
; CHECK: [[AFTER]]:
; CHECK-NEXT: call spir_func void @_Z7barrierj(i32 3)
; CHECK: [[NUMBER:%.*]] = add i64 [[X]],
; CHECK: icmp ult i64 [[NUMBER]],
; CHECK: call void @use(i64 [[NUMBER]])
define void @fused() !kweld.body !{!{!"within", i64 7, i64 -1, i64 -1}, !{!"run", i64 1}, !{!"end"},
    !{!"barrier"}, !{!"reshape", i64 1, i64 2, i64 3, i64 4, i64 -1, i64 -1}} {
  ret void
}

declare i64 @kweld.item(i32)
declare void @use(i64)
