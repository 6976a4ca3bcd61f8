file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/plugin\\.cpp$")
kweld_library(kweld_passes SOURCES ${sources} DEPS kweld_model deps::llvm_headers)
# Parsing LLVM's headers takes longer than compiling a pass.
set_target_properties(kweld_passes PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
set_source_files_properties(pin_arithmetic.cpp rules.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

kweld_library(kweld_opt_plugin MODULE SOURCES plugin.cpp DEPS kweld_passes)
