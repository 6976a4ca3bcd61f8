# Its second host is an OpenCL program.
if(NOT KWELD_OPENCL)
  return()
endif()

file(GLOB generator CONFIGURE_DEPENDS generate/*.cpp)
kweld_library(random_loops SOURCES choices.cpp loop.cpp loop_text.cpp reducer.cpp ${generator})

kweld_executable(jit_for_tests
  SOURCES test_compiler.cpp "${PROJECT_SOURCE_DIR}/tools/kweld-jit/main.cpp" DEPS kweld_jit_server)
target_link_options(jit_for_tests PRIVATE -no-pie)

file(GLOB runner CONFIGURE_DEPENDS run/*.cpp)
kweld_executable(random_sequences SOURCES main.cpp ${runner}
  DEPS random_loops kweld::kweld kweld_support deps::opencl_loader deps::system)
add_dependencies(random_sequences kweld-jit kweld-prepare jit_for_tests kweld_layer kweld_spy_layer)
set_target_properties(random_loops random_sequences PROPERTIES UNITY_BUILD ON)

kweld_test(random_test SOURCES random_test.cpp DEPS random_loops NEEDS random_sequences kweld_cli
           LABELS e2e APART oclgrind)
target_compile_definitions(random_test PRIVATE KWELD_OCLGRIND="${KWELD_OCLGRIND}")
