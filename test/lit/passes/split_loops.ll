; RUN: %opt -passes=kweld-split-loops,instsimplify,simplifycfg | %check

; The first and the last iteration go their own ways, and the loop between has no test left.
; CHECK-NOT: switch
; CHECK: store i32 1
; CHECK: store i32 2
; CHECK: phi i64 {{.*}}[ 1,
; CHECK-NOT: br
; CHECK: icmp slt i64 %{{.*}}, 63
define void @halo(ptr %row, ptr %edge) {
entry:
  br label %head
head:
  %l = phi i64 [ 0, %entry ], [ %next, %latch ]
  %own = getelementptr i64, ptr %row, i64 %l
  store i64 %l, ptr %own
  %narrow = trunc i64 %l to i32
  switch i32 %narrow, label %latch [ i32 0, label %left
                                     i32 63, label %right ]
left:
  store i32 1, ptr %edge
  br label %latch
right:
  store i32 2, ptr %edge
  br label %latch
latch:
  %next = add nsw i64 %l, 1
  %more = icmp slt i64 %next, 64
  br i1 %more, label %head, label %end
end:
  ret void
}
