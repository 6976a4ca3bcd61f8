# kweld as a user meets it: its commands, its manual, its public surface and its package.
# A sanitized library cannot be linked into the plain programs that these tests build.
if(NOT KWELD_OPENCL OR NOT KWELD_INSTALL OR KWELD_SANITIZE OR KWELD_STATIC_LLVM)
  return()
endif()

find_program(KWELD_PYTHON python3 REQUIRED)
foreach(name bench commands docs fetch_content includes install parent surface)
  add_test(NAME package.${name} COMMAND "${KWELD_PYTHON}" -B
           "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(package.${name} PROPERTIES LABELS package TIMEOUT 900
                       ENVIRONMENT "TESTED_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
