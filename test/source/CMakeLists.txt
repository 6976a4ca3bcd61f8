# The suites again, with OpenCL C as the target: on PoCL, and on drivers that take nothing else.
if(NOT KWELD_OPENCL)
  return()
endif()

# source_suite(NAME ENVIRONMENT PROGRAM [ARGS...])
function(source_suite name environment)
  add_test(NAME source.${name} COMMAND ${ARGN})
  set_tests_properties(source.${name} PROPERTIES LABELS source SKIP_RETURN_CODE 4 TIMEOUT 900
                       ENVIRONMENT "KWELD_DEVICE=opencl;${environment}")
  if(name MATCHES "^oclgrind" AND NOT KWELD_OCLGRIND)
    set_tests_properties(source.${name} PROPERTIES DISABLED TRUE)
  endif()
endfunction()

kweld_executable(oclgrind_test SOURCES oclgrind_test.cpp DEPS kweld_test_support deps::json)
add_dependencies(oclgrind_test product)

set(on_oclgrind "OCL_ICD_VENDORS=${KWELD_OCLGRIND}")
source_suite(e2e "KWELD_TARGET=opencl_c" e2e_test)
source_suite(images "KWELD_TARGET=opencl_c" layer_test "[images]")
source_suite(oclgrind.layer "${on_oclgrind}" oclgrind_test)
source_suite(oclgrind.arithmetic "${on_oclgrind}" arithmetic_test "[other_driver]")
