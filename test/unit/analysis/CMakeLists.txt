kweld_test(analysis_test
  SOURCES builtins_test.cpp indices_test.cpp proof_test.cpp random_stage.cpp
  DEPS kweld_jit_io
  LABELS jit)
set_target_properties(analysis_test PROPERTIES UNITY_BUILD ON)
