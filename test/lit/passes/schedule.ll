; RUN: %opt -passes=kweld-schedule | %check

define void @stage.1() {
  %item = call i64 @kweld.item(i32 0)
  call void @use(i64 %item)
  ret void
}

; CHECK-LABEL: @in_groups(
; CHECK-NEXT: [[ID:%.*]] = call spir_func i64 @_Z13get_global_idj(i32 0)
; CHECK-NEXT: call void @use(i64 [[ID]])
define void @in_groups() !kweld.schedule !{!{!"groups", i64 1}} {
  ret void
}

; CHECK-LABEL: @side_by_side(
; CHECK: [[START:%.*]] = call i64 @kweld.formula(i32 2)
; CHECK: [[ITEM:%.*]] = sub i64 {{.*}}, [[START]]
; CHECK: icmp ult i64 [[ITEM]],
; CHECK: call void @use(i64 [[ITEM]])
define void @side_by_side() !kweld.schedule !{!{!"items", i64 1, i64 2, i64 3, i64 -1, i64 -1}} {
  ret void
}

; CHECK-LABEL: @found_by_halving(
; CHECK: [[MIDDLE:%.*]] = call i64 @kweld.formula(i32 30)
; CHECK-NEXT: icmp ult i64 {{.*}}, [[MIDDLE]]
; CHECK: call i64 @kweld.formula(i32 20)
; CHECK: call i64 @kweld.formula(i32 10)
; CHECK: call i64 @kweld.formula(i32 40)
define void @found_by_halving() !kweld.schedule !{
    !{!"items", i64 1, i64 10, i64 3, i64 -1, i64 -1}, !{!"items", i64 1, i64 20, i64 3, i64 -1, i64 -1},
    !{!"items", i64 1, i64 30, i64 3, i64 -1, i64 -1}, !{!"items", i64 1, i64 40, i64 3, i64 -1, i64 -1}} {
  ret void
}

; CHECK-LABEL: @two_for_each_thread(
; CHECK: [[FIRST:%.*]] = add i64 {{.*}}, 0
; CHECK-NEXT: call void @use(i64 [[FIRST]])
; CHECK-NEXT: [[SECOND:%.*]] = add i64 {{.*}}, 256
; CHECK-NEXT: call void @use(i64 [[SECOND]])
; CHECK: call void @use(
define void @two_for_each_thread()
    !kweld.schedule !{!{!"items", i64 1, i64 2, i64 3, i64 -1, i64 -1, i64 2, i64 4}} {
  ret void
}

; CHECK-LABEL: @in_chunks(
; CHECK: [[FIRST:%.*]] = mul nuw i64
; CHECK: [[COUNT:%.*]] = call i64 @llvm.umin.i64
; CHECK: [[STEP:%.*]] = phi i64
; CHECK: [[ITEM:%.*]] = add nuw i64 [[FIRST]], [[STEP]]
; CHECK: call void @use(i64 [[ITEM]])
; CHECK: icmp eq i64 {{.*}}, [[COUNT]]
define void @in_chunks() !kweld.schedule !{!{!"chunks", i64 1, i64 2, i64 3, i64 -1, i64 -1}} {
  ret void
}

declare i64 @kweld.item(i32)
declare void @use(i64)
