kweld_library(kweld_record
  SOURCES
    traces/batcher.cpp
    traces/cut_finder.cpp
    traces/device_clock.cpp
    traces/history.cpp
    traces/judgement.cpp
    traces/loop_batcher.cpp
    traces/referee.cpp
    traces/trace.cpp
    traces/trace_batcher.cpp
    traces/trace_library.cpp
    trials/difference.cpp
    trials/lifetimes.cpp
    trials/peak_memory.cpp
    trials/plan_gate.cpp
    trials/trial.cpp
  DEPS kweld_execute)
set_target_properties(kweld_record PROPERTIES UNITY_BUILD ON)
