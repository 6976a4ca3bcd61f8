kweld_executable(random_sequences SOURCES main.cpp pool.cpp runner.cpp sequence.cpp
                 DEPS kweld::kweld)
set_target_properties(random_sequences PROPERTIES UNITY_BUILD ON)
add_dependencies(random_sequences kweld-jit)

kweld_executable(jit_without_a_rule
  SOURCES missing_rule.cpp "${PROJECT_SOURCE_DIR}/tools/kweld-jit/main.cpp" DEPS kweld_jit_server)

kweld_test(random_test SOURCES random_test.cpp NEEDS jit_without_a_rule random_sequences LABELS e2e)
