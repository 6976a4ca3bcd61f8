kweld_executable(c_api_test SOURCES compile_test.cpp DEPS kweld_test_support kweld::kweld)
add_dependencies(c_api_test kweld-jit)
set_target_properties(c_api_test PROPERTIES UNITY_BUILD ON)
add_test(NAME c_api_test COMMAND c_api_test "~[level_zero]")
set_tests_properties(c_api_test PROPERTIES TIMEOUT 900 ENVIRONMENT KWELD_STRICT=1)

if(KWELD_OPENCL)
  target_sources(c_api_test PRIVATE opencl_test.cpp)
  target_link_libraries(c_api_test PRIVATE deps::opencl_loader)
endif()

# test/level_zero runs this part, on its test driver and on hardware.
if(KWELD_LEVEL_ZERO AND KWELD_LEVEL_ZERO_LOADER)
  target_sources(c_api_test PRIVATE level_zero_test.cpp)
  target_link_libraries(c_api_test PRIVATE deps::level_zero_headers "${KWELD_LEVEL_ZERO_LOADER}")
endif()
