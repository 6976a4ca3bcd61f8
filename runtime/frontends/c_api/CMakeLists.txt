# Part of libkweld, so that both APIs share one compiler, one cache and one set of statistics.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kweld_library(kweld_c_api OBJECT SOURCES ${sources}
  DEPS kweld_devices kweld_execute PRIVATE_DEPS kweld_backends)
target_include_directories(kweld_c_api PRIVATE "${PROJECT_SOURCE_DIR}/runtime/include")
set_target_properties(kweld_c_api PROPERTIES UNITY_BUILD ON)
target_link_libraries(kweld PRIVATE kweld_c_api)
