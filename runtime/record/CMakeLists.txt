kweld_library(kweld_record
  SOURCES
    batcher.cpp
    cut_finder.cpp
    device_clock.cpp
    difference.cpp
    history.cpp
    judgement.cpp
    lifetimes.cpp
    loop_batcher.cpp
    peak_memory.cpp
    plan_gate.cpp
    referee.cpp
    trace.cpp
    trace_batcher.cpp
    trace_library.cpp
    trial.cpp
  DEPS kweld_engine)
set_target_properties(kweld_record PROPERTIES UNITY_BUILD ON)
