find_program(KWELD_CLANG NAMES clang-19 clang HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)
find_file(KWELD_OPENCL_BASE_HEADER opencl-c-base.h
          HINTS "${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include" REQUIRED)

set(ptx_builtins "${CMAKE_CURRENT_BINARY_DIR}/ptx_builtins.bc")
add_custom_command(OUTPUT "${ptx_builtins}"
  DEPENDS builtins/integers.cl builtins/math.cl builtins/native.cl builtins/ptx.cl
          builtins/work_items.cl
  COMMAND "${KWELD_CLANG}" --no-default-config --target=nvptx64-nvidia-nvcl -cl-std=CL1.2
          -cl-no-stdinc -O2 -Wall -Werror -emit-llvm -c -o "${ptx_builtins}"
          "${CMAKE_CURRENT_SOURCE_DIR}/builtins/ptx.cl"
  COMMENT "Compiling the built-in functions for PTX")

set(libdevice "${KWELD_LIBDEVICE}")
if(NOT KWELD_LIBDEVICE)
  message(WARNING "libdevice was not found: on NVIDIA, kernels with math functions will not fuse")
  set(libdevice "${CMAKE_CURRENT_BINARY_DIR}/no_libdevice")
  file(CONFIGURE OUTPUT "${libdevice}" CONTENT "")
endif()

# An assembler's includes are unknown to the compiler's cache, so this one file goes around it.
configure_file(embedded.cpp.in embedded.cpp @ONLY)
set(embedded "${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp")
set_source_files_properties("${embedded}" PROPERTIES
  OBJECT_DEPENDS "${ptx_builtins};${libdevice};${KWELD_OPENCL_BASE_HEADER}")
kweld_library(kweld_jit_embedded SOURCES "${embedded}" "${ptx_builtins}")
set_target_properties(kweld_jit_embedded PROPERTIES CXX_COMPILER_LAUNCHER "" UNITY_BUILD OFF)

kweld_library(kweld_jit_translator SOURCES output/translator.cpp DEPS kweld_support
  PRIVATE_DEPS deps::spirv_translator)

kweld_library(kweld_jit_io
  SOURCES
    frontend.cpp
    input/build_options.cpp
    input/driver_macros.cpp
    input/include_files.cpp
    input/opencl_c.cpp
    input/signature.cpp
    input/spirv_reader.cpp
    modules.cpp
    output/booleans.cpp
    output/odd_integers.cpp
    output/pocl_builtins.cpp
    output/ptx.cpp
    output/ptx_atomics.cpp
    output/ptx_builtins.cpp
    output/ptx_conversions.cpp
    output/ptx_masks.cpp
    output/ptx_retarget.cpp
    output/ptx_streams.cpp
    output/spirv.cpp
    output/spirv_legalize.cpp
    pass_runner.cpp
    spirv_binary.cpp
    target.cpp
  DEPS kweld_model kweld_passes deps::llvm
  PRIVATE_DEPS kweld_jit_embedded kweld_jit_translator deps::clang deps::spirv_tools)

add_subdirectory(plan)

kweld_library(kweld_jit_server SOURCES server.cpp DEPS kweld_jit_plan kweld_protocol)
