# Part of libkweld, so that both APIs share one compiler, one cache and one set of statistics.
kweld_library(kweld_c_api OBJECT
  SOURCES batch.cpp compile.cpp context.cpp formula_text.cpp level_zero.cpp opencl.cpp plan.cpp
          program.cpp queue.cpp status.cpp target.cpp
  DEPS kweld_devices kweld_execute)
target_include_directories(kweld_c_api PRIVATE "${PROJECT_SOURCE_DIR}/runtime/include")
set_target_properties(kweld_c_api PROPERTIES UNITY_BUILD ON)
if(KWELD_OPENCL)
  target_link_libraries(kweld_c_api PRIVATE kweld_opencl)
  target_compile_definitions(kweld_c_api PRIVATE KWELD_WITH_OPENCL)
endif()
if(KWELD_LEVEL_ZERO)
  target_link_libraries(kweld_c_api PRIVATE kweld_level_zero deps::level_zero_headers)
  target_compile_definitions(kweld_c_api PRIVATE KWELD_WITH_LEVEL_ZERO)
endif()
target_link_libraries(kweld PRIVATE kweld_c_api)
