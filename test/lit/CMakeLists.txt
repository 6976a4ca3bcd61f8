find_program(KWELD_LIT lit REQUIRED)
find_program(KWELD_FILECHECK FileCheck HINTS "${LLVM_TOOLS_BINARY_DIR}"
             "${LLVM_TOOLS_BINARY_DIR}/../libexec/llvm" REQUIRED)

kweld_executable(kweld-plan SOURCES plan_tool.cpp DEPS kweld_jit_plan)
add_dependencies(kweld-plan kweld_opt_plugin)

add_test(NAME lit
  COMMAND "${KWELD_LIT}" -sv "${CMAKE_CURRENT_SOURCE_DIR}" "-Doutput=${CMAKE_CURRENT_BINARY_DIR}"
          "-Dplan=$<TARGET_FILE:kweld-plan>" "-Dplugin=$<TARGET_FILE:kweld_opt_plugin>"
          "-Dopt=${LLVM_TOOLS_BINARY_DIR}/opt" "-Dfilecheck=${KWELD_FILECHECK}")
