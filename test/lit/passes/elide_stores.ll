; RUN: %opt -passes=kweld-elide-stores | %check

@kweld.memory.0 = external addrspace(1) global [0 x i8]
@kweld.memory.1 = external addrspace(1) global [0 x i8]

; CHECK-LABEL: @only_the_dead_store_that_nothing_sees(
; CHECK-NEXT: store i32 1
; CHECK-NEXT: load
; CHECK-NEXT: store i32 3
; CHECK-NEXT: ret
define i32 @only_the_dead_store_that_nothing_sees(ptr %unrelated) !kweld.dead !{!{!"dead", i64 0}} {
  store i32 1, ptr addrspace(1) @kweld.memory.0
  %v = load i32, ptr addrspace(1) @kweld.memory.0
  store i32 2, ptr addrspace(1) @kweld.memory.0
  store i32 3, ptr addrspace(1) @kweld.memory.1
  ret i32 %v
}
