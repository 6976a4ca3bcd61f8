; RUN: %opt -passes=kweld-pin-loads | %check

@scratch = internal addrspace(3) global [16 x i32] undef

; CHECK-LABEL: @overwritten_before_its_use(
; CHECK: %x = load volatile
define void @overwritten_before_its_use(ptr addrspace(1) %out) {
  %l = call i64 @_Z12get_local_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(3) @scratch, i64 %l
  %x = load i32, ptr addrspace(3) %at
  %y = add i32 %x, 1
  call void @_Z7barrierj(i32 1)
  store i32 0, ptr addrspace(3) @scratch
  call void @_Z7barrierj(i32 1)
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @overwritten_after_its_use(
; CHECK: %x = load i32
define void @overwritten_after_its_use(ptr addrspace(1) %out) {
  %l = call i64 @_Z12get_local_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(3) @scratch, i64 %l
  %x = load i32, ptr addrspace(3) %at
  call void @_Z7barrierj(i32 1)
  store i32 %x, ptr addrspace(1) %out
  store i32 0, ptr addrspace(3) @scratch
  ret void
}

; CHECK-LABEL: @used_before_the_barrier(
; CHECK: %x = load i32
define void @used_before_the_barrier(ptr addrspace(1) %out) {
  %l = call i64 @_Z12get_local_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(3) @scratch, i64 %l
  %x = load i32, ptr addrspace(3) %at
  store i32 0, ptr addrspace(3) %at
  store i32 %x, ptr addrspace(1) %out
  call void @_Z7barrierj(i32 1)
  ret void
}

; The driver's optimizer may take the lane out of the vector, and the load out of its branch.
; CHECK-LABEL: @kept_as_a_lane_on_one_path(
; CHECK: %x = load volatile
define void @kept_as_a_lane_on_one_path(ptr addrspace(1) %out, <2 x i32> %old, i1 %on) {
entry:
  %l = call i64 @_Z12get_local_idj(i32 0)
  br i1 %on, label %then, label %join
then:
  %at = getelementptr i32, ptr addrspace(3) @scratch, i64 %l
  %x = load i32, ptr addrspace(3) %at
  %new = insertelement <2 x i32> %old, i32 %x, i64 0
  br label %join
join:
  %pair = phi <2 x i32> [%old, %entry], [%new, %then]
  call void @_Z7barrierj(i32 1)
  store i32 0, ptr addrspace(3) @scratch
  call void @_Z7barrierj(i32 1)
  store <2 x i32> %pair, ptr addrspace(1) %out
  ret void
}

; It may also put the division off until its result is stored.
; CHECK-LABEL: @used_for_a_later_store(
; CHECK: %x = load volatile
define void @used_for_a_later_store(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %l = call i64 @_Z12get_local_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(3) @scratch, i64 %l
  %x = load i32, ptr addrspace(3) %at
  call void @_Z7barrierj(i32 1)
  %by = call i32 @own_function()
  %y = udiv i32 %x, %by
  store i32 0, ptr addrspace(3) @scratch
  call void @_Z7barrierj(i32 1)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
declare i32 @own_function() memory(none)

; PoCL puts barriers of its own into a loop that all work-items run alike.
; CHECK-LABEL: @kept_over_a_loop(
; CHECK: %x = load volatile
define void @kept_over_a_loop(ptr addrspace(1) %data, ptr addrspace(1) %out, i32 %n) {
entry:
  %l = call i64 @_Z12get_local_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %data, i64 %l
  %x = load i32, ptr addrspace(1) %at
  store i32 0, ptr addrspace(1) %at
  br label %loop
loop:
  %j = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %j, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %x, ptr addrspace(1) %out
  ret void
}

declare i64 @_Z12get_local_idj(i32)
declare void @_Z7barrierj(i32)
