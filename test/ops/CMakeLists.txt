kweld_test(ops_test
  SOURCES commands_test.cpp fusion_kinds_test.cpp gemm_test.cpp operations_test.cpp rig.cpp
    sweep_test.cpp
  DEPS kweld::kweld kweld_execute deps::json
  NEEDS kweld_cli kweld-jit)
set_target_properties(ops_test PROPERTIES UNITY_BUILD ON)
if(TARGET kweld_layer)
  add_dependencies(ops_test kweld_layer)
endif()
