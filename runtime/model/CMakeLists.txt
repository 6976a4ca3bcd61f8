kweld_library(kweld_model
  SOURCES formula.cpp plan.cpp program.cpp refusal.cpp request.cpp
  DEPS kweld_support)

# All that can change a plan goes into the compiler's build id.
file(GLOB_RECURSE compiler_inputs CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/jit/*"
     "${PROJECT_SOURCE_DIR}/passes/*" "${PROJECT_SOURCE_DIR}/runtime/model/*")
list(FILTER compiler_inputs INCLUDE REGEX "\\.(cl|cmake|cpp|def|h|in|txt)$")
foreach(tool IN ITEMS "${KWELD_LIBDEVICE}" "${KWELD_LLVM_SPIRV}")
  if(tool)
    list(APPEND compiler_inputs "${tool}")
  endif()
endforeach()
set(build_id "${CMAKE_CURRENT_BINARY_DIR}/build_id.cpp")
add_custom_command(OUTPUT "${build_id}"
  DEPENDS ${compiler_inputs} "${PROJECT_SOURCE_DIR}/cmake/write_build_id.cmake"
  COMMAND "${CMAKE_COMMAND}" "-DINPUTS=${compiler_inputs}" "-DVERSIONS=${LLVM_PACKAGE_VERSION}"
          "-DOUTPUT=${build_id}" -P "${PROJECT_SOURCE_DIR}/cmake/write_build_id.cmake"
  COMMENT "Naming the compiler's build" VERBATIM)
set_source_files_properties("${build_id}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

kweld_library(kweld_protocol SOURCES capture.cpp protocol.cpp "${build_id}" DEPS kweld_model)
