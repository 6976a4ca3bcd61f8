file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kweld_library(kweld_layer MODULE SOURCES ${sources}
  PRIVATE_DEPS kweld_record kweld_execute kweld_opencl deps::opencl_headers)

# It loads into programs that have a libstdc++ of their own, often an older one, so it brings its
# own and hides it. It has threads and exit handlers, so it is never unloaded.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(kweld_layer PROPERTIES
  OUTPUT_NAME kweld-layer LINK_DEPENDS "${exports}" UNITY_BUILD ON)
target_link_options(kweld_layer PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete)
if(NOT KWELD_SANITIZE)
  target_link_options(kweld_layer PRIVATE -static-libstdc++ -static-libgcc)
  set_target_properties(kweld_layer PROPERTIES SKIP_BUILD_RPATH ON)
endif()
