kweld_executable(cache_worker SOURCES worker.cpp DEPS kweld::kweld)

kweld_test(cache_test
  SOURCES
    commands_test.cpp
    digest_test.cpp
    disk_store_test.cpp
    formats_test.cpp
    processes_test.cpp
    shared_store_test.cpp
    stored_compiler_test.cpp
  DEPS kweld_execute kweld_test_valkey deps::json
  NEEDS cache_worker kweld-jit kweld-valkey kweld_cli
  LABELS cache)
# As one translation unit it parses Catch2 once.
set_target_properties(cache_test PROPERTIES UNITY_BUILD ON)
