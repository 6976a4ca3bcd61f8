kweld_library(kweld_execute
  SOURCES
    address_map.cpp
    build_program.cpp
    built_program.cpp
    code_cache.cpp
    dispatcher.cpp
    engine.cpp
    event.cpp
    executor.cpp
    group_size.cpp
    launches.cpp
    plan_cache.cpp
    queue.cpp
    schedule.cpp
    segments.cpp
    stability.cpp
  DEPS kweld_compile kweld_profiles)
