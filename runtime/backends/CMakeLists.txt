# The back ends of this build, each with a macro that says so.
add_library(kweld_backends INTERFACE)
if(KWELD_OPENCL)
  target_link_libraries(kweld_backends INTERFACE kweld_opencl)
  target_compile_definitions(kweld_backends INTERFACE KWELD_WITH_OPENCL)
endif()
if(KWELD_LEVEL_ZERO)
  target_link_libraries(kweld_backends INTERFACE kweld_level_zero)
  target_compile_definitions(kweld_backends INTERFACE KWELD_WITH_LEVEL_ZERO)
endif()

kweld_library(kweld_devices SOURCES devices.cpp DEPS kweld_execute PRIVATE_DEPS kweld_backends)
