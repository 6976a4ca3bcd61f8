kweld_library(kweld_calculations SOURCES calculations.cpp)

# No program may both link LLVM and load a driver, so these stay apart.
kweld_test(jit_test
  SOURCES frontend_test.cpp odd_widths_test.cpp source_test.cpp target_test.cpp
  DEPS kweld_calculations kweld_jit_io
  LABELS jit)
set_target_properties(jit_test PROPERTIES UNITY_BUILD ON)

kweld_test(service_test
  SOURCES protocol_test.cpp service_test.cpp
  DEPS kweld_execute
  NEEDS kweld-jit kweld_cli
  LABELS jit)
set_target_properties(service_test PROPERTIES UNITY_BUILD ON)

if(KWELD_OPENCL)
  kweld_test(arithmetic_test
    SOURCES arithmetic_test.cpp comparison.cpp
    DEPS kweld_calculations kweld_execute kweld_devices
    NEEDS kweld-jit
    LABELS jit
    APART nvidia other_driver)
  set_target_properties(arithmetic_test PROPERTIES UNITY_BUILD ON)
endif()
