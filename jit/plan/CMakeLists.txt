kweld_library(kweld_jit_plan
  SOURCES
    ../planner.cpp
    bind.cpp
    codegen.cpp
    cost.cpp
    driver_faults.cpp
    gains.cpp
    group.cpp
    guards.cpp
    kernels.cpp
    lanes.cpp
    layout.cpp
    liveness.cpp
    partition.cpp
    prepare.cpp
    private_memory.cpp
    properties.cpp
    rewrites.cpp
    streams.cpp
    threads.cpp
    transfers.cpp
    variation.cpp
    verdicts.cpp
    windows.cpp
    workspace.cpp
  DEPS kweld_passes kweld_jit_io)
set_target_properties(kweld_jit_plan PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
