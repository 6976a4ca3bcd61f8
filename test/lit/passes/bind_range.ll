; RUN: %opt -passes=kweld-bind-range | %check

; CHECK-LABEL: @own_ids_and_sizes(
; CHECK-DAG: [[ITEM:%.*]] = call i64 @kweld.item(i32 1)
; CHECK-DAG: [[OFFSET:%.*]] = call i64 @kweld.value.i64(i32 24)
; CHECK-DAG: [[ID:%.*]] = add i64 [[ITEM]], [[OFFSET]]
; CHECK-DAG: [[SIZE:%.*]] = call i64 @kweld.value.i64(i32 0)
; CHECK: [[UNKNOWN:%.*]] = call i64 @_Z12get_local_idj(i32 0)
; CHECK: call void @use(i64 [[ID]], i64 [[SIZE]], i64 1, i32 2, i64 [[UNKNOWN]])
define void @own_ids_and_sizes() !kweld.range !{!{!"range", i64 2, i64 0, i64 16, i64 -1}} {
  %id = call i64 @_Z13get_global_idj(i32 1)
  %size = call i64 @_Z15get_global_sizej(i32 0)
  %unused = call i64 @_Z15get_global_sizej(i32 2)
  %dimensions = call i32 @_Z12get_work_dimv()
  %local = call i64 @_Z12get_local_idj(i32 0)
  call void @use(i64 %id, i64 %size, i64 %unused, i32 %dimensions, i64 %local)
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z15get_global_sizej(i32)
declare i64 @_Z12get_local_idj(i32)
declare i32 @_Z12get_work_dimv()
declare void @use(i64, i64, i64, i32, i64)
