# level_zero_suite(NAME COMMAND...) runs a test on Level Zero: on the test driver,
# and on the machine's own device, which shows as skipped if there is none.
function(level_zero_suite name)
  add_test(NAME level_zero.hardware.${name} COMMAND "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/if_hardware.sh"
           $<TARGET_FILE:contract_test> ${ARGN})
  set_tests_properties(level_zero.hardware.${name} PROPERTIES LABELS level_zero_hardware
    SKIP_RETURN_CODE 4 TIMEOUT 900 ENVIRONMENT "${validated}")
  add_test(NAME level_zero.${name} COMMAND ${ARGN})
  set_tests_properties(level_zero.${name} PROPERTIES LABELS level_zero TIMEOUT 900
    ENVIRONMENT "${validated};${on_test_driver}" DISABLED ${no_test_driver})
endfunction()

set(validated KWELD_DEVICE=level_zero ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1)
set(on_test_driver
    ZE_ENABLE_ALT_DRIVERS=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libkweld_level_zero_driver.so
    POCL_WORK_GROUP_SPECIALIZATION=0)

find_library(KWELD_POCL NAMES libpocl.so.2 pocl)
if(KWELD_POCL AND KWELD_LEVEL_ZERO_LOADER AND TARGET deps::opencl_headers)
  set(no_test_driver FALSE)
  add_subdirectory(driver)
  kweld_library(kweld_level_zero_harness SOURCES harness.cpp DEPS kweld_contract_rig)
  kweld_test(level_zero_test SOURCES back_end_test.cpp failure_test.cpp interop_test.cpp
    DEPS kweld_level_zero_harness NEEDS kweld_level_zero_driver LABELS level_zero)
  set_target_properties(level_zero_test PROPERTIES UNITY_BUILD ON)
  # Apart, because the engine's background work would disturb the counts that the others check.
  kweld_test(level_zero_engine_test SOURCES engine_test.cpp DEPS kweld_level_zero_harness
    NEEDS kweld_level_zero_driver kweld-jit kweld_cli LABELS level_zero)
  if(KWELD_LLVM_SPIRV)
    add_subdirectory(proxy)
  endif()
else()
  set(no_test_driver TRUE)
  message(WARNING "The Level Zero test driver needs PoCL, OpenCL's headers and libze_loader")
endif()

level_zero_suite(contract $<TARGET_FILE:contract_test>)

level_zero_suite(e2e $<TARGET_FILE:e2e_test>)
add_test(NAME level_zero.ocloc
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/ocloc.sh" $<TARGET_FILE:e2e_test>)
set_tests_properties(level_zero.ocloc PROPERTIES LABELS level_zero SKIP_RETURN_CODE 4
  TIMEOUT 1800 ENVIRONMENT "${validated};${on_test_driver}" DISABLED ${no_test_driver})

if(KWELD_LEVEL_ZERO_LOADER)
  level_zero_suite(c_api $<TARGET_FILE:c_api_test> "[level_zero]")
endif()
