kweld_library(kweld_level_zero_driver MODULE
  SOURCES control.cpp devices.cpp events.cpp kernels.cpp lists.cpp memory.cpp modules.cpp pocl.cpp
          scheduler.cpp
  DEPS deps::level_zero_headers deps::opencl_headers deps::system)
target_compile_definitions(kweld_level_zero_driver PRIVATE KWELD_POCL_LIBRARY="${KWELD_POCL}")
# The loader unloads its drivers at exit, possibly before the last object is released.
target_link_options(kweld_level_zero_driver PRIVATE LINKER:-z,nodelete)
set_target_properties(kweld_level_zero_driver PROPERTIES UNITY_BUILD ON)
