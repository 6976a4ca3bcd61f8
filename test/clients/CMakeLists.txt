# The benchmark and the tests run what is in clients/ of the build folder. The programs that need
# more than the toolchain are put there by ./install.
if(NOT KWELD_OPENCL)
  return()
endif()

set(clients "${PROJECT_BINARY_DIR}/clients")
configure_file(programs.txt "${clients}/programs.txt" COPYONLY)
add_custom_target(clients)
add_dependencies(product clients)

# add_client(FOLDER SOURCE [DEPS...])
function(add_client folder source)
  cmake_path(GET source STEM name)
  kweld_executable(client_${name} OUTPUT_NAME ${name} SOURCES ${source}
                   DEPS deps::opencl_loader deps::system ${ARGN})
  target_compile_options(client_${name} PRIVATE -O2)
  # So that LD_LIBRARY_PATH can choose another loader.
  target_link_options(client_${name} PRIVATE LINKER:--enable-new-dtags)
  set_target_properties(client_${name} PROPERTIES
    C_STANDARD 11 RUNTIME_OUTPUT_DIRECTORY "${clients}/${folder}")
  add_dependencies(clients client_${name})
endfunction()

foreach(source chain8.c nothing_fuses.c solvers.cpp stencils.cpp which_device.c)
  add_client(plain ${source})
endforeach()

foreach(name build_waits_for_compiler callback_latency jitter locked_ledger many_events
             many_host_ptr_buffers many_native_kernels many_queues many_sequences many_threads
             overlap_host_work peak_memory slow_build_reductions sub_buffers)
  add_client(timed timed/${name}.c)
endforeach()

kweld_library(stopwatch SHARED SOURCES timed/stopwatch.cpp DEPS deps::opencl_headers deps::system)
target_compile_options(stopwatch PRIVATE -O2)
set_target_properties(stopwatch PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${clients}/timed")
add_client(timed timed/launch_cost.c stopwatch)

find_program(KWELD_PYTHON python3 REQUIRED)
function(add_python_client name iterations)
  set(command "'${KWELD_PYTHON}' '${CMAKE_CURRENT_SOURCE_DIR}/${name}.py'")
  configure_file(launcher.in "${clients}/libraries/${name}" @ONLY
                 FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()
add_python_client(pyopencl_adam 50)
add_python_client(pyopencl_black_scholes 15)
