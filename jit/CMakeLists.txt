# kweld_embed(NAME FILE): defines the function NAME, which gives the file's bytes. A NUL follows them.
# An assembler's includes are unknown to the compiler's cache, so it goes around that.
function(kweld_embed name file)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  configure_file(embedded.cpp.in "${source}" @ONLY)
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${file}")
  kweld_library(kweld_${name} SOURCES "${source}")
  set_target_properties(kweld_${name} PROPERTIES CXX_COMPILER_LAUNCHER "" UNITY_BUILD OFF)
  target_link_libraries(kweld_jit_io PRIVATE kweld_${name})
endfunction()

# Each folder of targets/ that has a profile.cpp is a target, and may have a build.cmake.
file(GLOB profiles CONFIGURE_DEPENDS targets/*/profile.cpp)
list(TRANSFORM profiles REPLACE ".*/([^/]+)/profile.cpp" "KWELD_TARGET(\\1)\n" OUTPUT_VARIABLE names)
string(JOIN "" names ${names})
file(CONFIGURE OUTPUT targets.def CONTENT "${names}")
set(CMAKE_INCLUDE_CURRENT_DIR ON)
kweld_library(kweld_profiles SOURCES targets/profiles.cpp ${profiles} DEPS kweld_model)

kweld_library(kweld_jit_translator SOURCES targets/spirv/translator.cpp DEPS kweld_support
  PRIVATE_DEPS deps::spirv_translator)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ir/*.cpp targets/*.cpp input/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(profiles?|translator)\\.cpp$")
kweld_library(kweld_jit_io SOURCES ${sources} emit/translate.cpp
  DEPS kweld_passes kweld_profiles deps::llvm
  PRIVATE_DEPS kweld_jit_translator deps::clang deps::spirv_tools)

find_file(KWELD_OPENCL_BASE_HEADER opencl-c-base.h
          HINTS "${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include" REQUIRED)
target_compile_definitions(kweld_jit_io PRIVATE "KWELD_LLVM_SPIRV=\"${KWELD_LLVM_SPIRV}\"")
kweld_embed(opencl_base_header "${KWELD_OPENCL_BASE_HEADER}")
cmake_path(REPLACE_FILENAME KWELD_OPENCL_BASE_HEADER opencl-c.h OUTPUT_VARIABLE whole_header)
kweld_embed(opencl_whole_header "${whole_header}")
find_program(KWELD_CLANG NAMES clang-19 clang HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)
set(skeleton "${CMAKE_CURRENT_BINARY_DIR}/skeleton.bc")
add_custom_command(OUTPUT "${skeleton}"
  DEPENDS resident/skeleton.cl
  COMMAND "${KWELD_CLANG}" --no-default-config --target=spir64 -cl-std=CL3.0 -O0 -Wall -Werror
          -Xclang -disable-O0-optnone
          -Xclang -cl-ext=-all,+__opencl_c_int64,+__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_scope_device
          -emit-llvm -c -o "${skeleton}" "${CMAKE_CURRENT_SOURCE_DIR}/resident/skeleton.cl"
  COMMENT "Compiling the skeleton of resident kernels")
kweld_embed(resident_skeleton "${skeleton}")
file(GLOB build_steps CONFIGURE_DEPENDS targets/*/build.cmake)
foreach(steps IN LISTS build_steps)
  include("${steps}")
endforeach()

file(GLOB sources CONFIGURE_DEPENDS
     analyse/*.cpp cost/*.cpp emit/*.cpp legality/*.cpp partition/*.cpp resident/*.cpp
     schedule/*.cpp tiles/*.cpp)
list(FILTER sources EXCLUDE REGEX "/translate\\.cpp$")
kweld_library(kweld_jit_plan SOURCES ${sources} planner.cpp printers.cpp span_notes.cpp spans.cpp
  DEPS kweld_jit_io)
set_target_properties(kweld_jit_plan PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)

kweld_library(kweld_jit_server SOURCES server.cpp DEPS kweld_jit_plan kweld_protocol)
