set(ptx_builtins "${CMAKE_CURRENT_BINARY_DIR}/ptx_builtins.bc")
file(GLOB library "${CMAKE_CURRENT_LIST_DIR}/library/*.cl")
add_custom_command(OUTPUT "${ptx_builtins}"
  DEPENDS ${library}
  COMMAND "${KWELD_CLANG}" --no-default-config --target=nvptx64-nvidia-nvcl -cl-std=CL1.2
          -cl-no-stdinc -O2 -Wall -Werror -emit-llvm -c -o "${ptx_builtins}"
          "${CMAKE_CURRENT_LIST_DIR}/library/ptx.cl"
  COMMENT "Compiling the built-in functions for PTX")

set(libdevice "${KWELD_LIBDEVICE}")
if(NOT KWELD_LIBDEVICE)
  message(WARNING "libdevice was not found: on NVIDIA, kernels with math functions will not fuse")
  set(libdevice "${CMAKE_CURRENT_BINARY_DIR}/no_libdevice")
  file(CONFIGURE OUTPUT "${libdevice}" CONTENT "")
endif()

kweld_embed(ptx_builtins "${ptx_builtins}")
kweld_embed(ptx_own_source "${CMAKE_CURRENT_LIST_DIR}/library/own.cl")
kweld_embed(libdevice "${libdevice}")
