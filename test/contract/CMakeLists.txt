# What every back end promises. KWELD_DEVICE chooses the back end; test/level_zero runs it again.
kweld_library(kweld_contract_rig SOURCES rig.cpp
  DEPS kweld_test_support $<$<BOOL:${KWELD_OPENCL}>:kweld_opencl>
       $<$<BOOL:${KWELD_LEVEL_ZERO}>:kweld_level_zero>)
target_compile_definitions(kweld_contract_rig PRIVATE KWELD_HAVE_OPENCL=$<BOOL:${KWELD_OPENCL}>
                           KWELD_HAVE_LEVEL_ZERO=$<BOOL:${KWELD_LEVEL_ZERO}>)

kweld_executable(contract_test
  SOURCES launch_test.cpp memory_test.cpp module_test.cpp ordering_test.cpp
  DEPS kweld_contract_rig)
set_target_properties(contract_test PROPERTIES UNITY_BUILD ON)

if(KWELD_OPENCL)
  add_test(NAME contract_test COMMAND contract_test)
  # PoCL would otherwise compile each kernel again for each group size.
  set_tests_properties(contract_test PROPERTIES TIMEOUT 900
                       ENVIRONMENT "KWELD_DEVICE=opencl;POCL_WORK_GROUP_SPECIALIZATION=0")
endif()
