# The proxy, under plain Level Zero programs and under DPC++.
foreach(name kernels sub_groups)
  add_custom_command(OUTPUT ${name}.spv DEPENDS ${name}.cl
    COMMAND "${KWELD_CLANG}" --no-default-config -target spir64 -cl-std=CL2.0 -O1 -emit-llvm -c
            "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cl" -o ${name}.bc
    COMMAND "${KWELD_LLVM_SPIRV}" --spirv-max-version=1.2 ${name}.bc -o ${name}.spv)
endforeach()
kweld_library(level_zero_host SOURCES host.cpp kernels.spv sub_groups.spv
  DEPS deps::level_zero_headers deps::system "${KWELD_LEVEL_ZERO_LOADER}")
target_compile_definitions(level_zero_host PRIVATE KWELD_SPIRV_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

kweld_executable(level_zero_chain SOURCES chain.cpp DEPS level_zero_host)
kweld_test(level_zero_proxy_test SOURCES closed_lists_test.cpp immediate_lists_test.cpp processes_test.cpp
  DEPS level_zero_host LABELS level_zero_proxy
  NEEDS kweld_level_zero_proxy kweld_level_zero_driver kweld-jit kweld_cli level_zero_chain)
set_target_properties(level_zero_proxy_test PROPERTIES UNITY_BUILD ON)

set(check "${CMAKE_CURRENT_SOURCE_DIR}/check.sh" $<TARGET_FILE:kweld_cli>)
foreach(list immediate closed)
  level_zero_suite(proxy.${list} ${check} $<TARGET_FILE:level_zero_chain> 4096 20 ${list})
  set_tests_properties(level_zero.proxy.${list} PROPERTIES LABELS level_zero_proxy)
endforeach()
