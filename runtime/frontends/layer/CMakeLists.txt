file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kweld_guest_library(kweld_layer OUTPUT_NAME kweld-layer SOURCES ${sources}
  DEPS kweld_record kweld_execute kweld_opencl deps::opencl_headers)
# For cl_khr_command_buffer.
target_compile_definitions(kweld_layer PRIVATE CL_ENABLE_BETA_EXTENSIONS)
