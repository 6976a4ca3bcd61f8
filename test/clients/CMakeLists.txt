# The benchmark and the tests run whatever is in clients/ of the build folder. The programs that
# need more than the toolchain are put there by ./install.
if(NOT KWELD_OPENCL)
  return()
endif()

foreach(name chain8 nothing_fuses)
  kweld_executable(client_${name} OUTPUT_NAME ${name} SOURCES ${name}.c DEPS deps::opencl_loader)
  target_compile_options(client_${name} PRIVATE -O2)
  # So that LD_LIBRARY_PATH can choose another loader.
  target_link_options(client_${name} PRIVATE LINKER:--enable-new-dtags)
  set_target_properties(client_${name} PROPERTIES
    C_STANDARD 11 RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/clients/plain")
  add_dependencies(product client_${name})
endforeach()

find_program(KWELD_PYTHON python3 REQUIRED)
function(add_python_client name iterations)
  set(command "'${KWELD_PYTHON}' '${CMAKE_CURRENT_SOURCE_DIR}/${name}.py'")
  configure_file(launcher.in "${PROJECT_BINARY_DIR}/clients/libraries/${name}" @ONLY
                 FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()
add_python_client(pyopencl_adam 50)
add_python_client(pyopencl_black_scholes 15)
