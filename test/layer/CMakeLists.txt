kweld_library(kweld_spy_layer MODULE SOURCES spy.cpp DEPS deps::opencl_headers)

kweld_library(layer_cases OBJECT
  SOURCES
    command_buffers_test.cpp
    events_test.cpp
    host.cpp
    launches_test.cpp
    loops_test.cpp
    memory_test.cpp
    process_test.cpp
    programs_test.cpp
    trial_test.cpp
    unknown_extension_test.cpp
    waits_test.cpp
  DEPS kweld_test_support deps::opencl_loader deps::system)
set_target_properties(layer_cases PROPERTIES UNITY_BUILD ON)
target_compile_definitions(layer_cases PRIVATE CL_ENABLE_BETA_EXTENSIONS)

kweld_test(layer_test SOURCES images_test.cpp logic_test.cpp DEPS layer_cases kweld_record
  NEEDS kweld_layer kweld_spy_layer kweld-jit kweld-prepare)

kweld_test(layer_commands_test SOURCES commands_test.cpp explain_test.cpp library_caches_test.cpp
  DEPS deps::json
  NEEDS kweld_cli kweld_layer kweld-jit kweld-prepare client_chain8 client_nothing_fuses
  APART browser installed)
target_compile_definitions(layer_commands_test PRIVATE
  KWELD_OPENCL_LOADER="${KWELD_OPENCL_LOADER}" KWELD_NM="${CMAKE_NM}")

# The layer runs inside other people's threads, so its cases also run under the sanitizers: with the
# layer and the engine instrumented, and the compiler and the driver as they are.
function(add_sanitized_layer sanitizer)
  set(layer kweld_layer_${sanitizer})
  add_library(${layer} MODULE)
  foreach(part kweld_layer kweld_record kweld_execute kweld_compile kweld_config kweld_opencl)
    get_target_property(sources ${part} SOURCES)
    get_target_property(folder ${part} SOURCE_DIR)
    list(TRANSFORM sources PREPEND "${folder}/" REGEX "^[^/]")
    add_library(${part}_${sanitizer}_objects OBJECT ${sources})
    set_target_properties(${part}_${sanitizer}_objects PROPERTIES
      UNITY_BUILD ON EXPORT_COMPILE_COMMANDS OFF)
    target_link_libraries(${part}_${sanitizer}_objects PRIVATE kweld_model deps::opencl_headers)
    target_compile_definitions(${part}_${sanitizer}_objects PRIVATE
      $<TARGET_PROPERTY:${part},COMPILE_DEFINITIONS>)
    target_compile_options(${part}_${sanitizer}_objects PRIVATE -fsanitize=${sanitizer} -O0 -g1)
    target_link_libraries(${layer} PRIVATE ${part}_${sanitizer}_objects)
  endforeach()
  set_target_properties(${layer} PROPERTIES OUTPUT_NAME kweld-layer_${sanitizer} LINKER_LANGUAGE CXX)
  target_link_options(${layer} PRIVATE -fsanitize=${sanitizer} LINKER:--exclude-libs,ALL)
  # Only for what they bring along, since the objects above define all that is theirs.
  target_link_libraries(${layer} PRIVATE kweld_execute kweld_opencl)

  kweld_executable(layer_test_${sanitizer} SOURCES sanitizer_options.cpp DEPS layer_cases)
  target_link_options(layer_test_${sanitizer} PRIVATE -fsanitize=${sanitizer} -rdynamic)
  add_dependencies(layer_test_${sanitizer} ${layer} kweld_spy_layer kweld-jit kweld-prepare)
  add_test(NAME layer_test_${sanitizer} COMMAND layer_test_${sanitizer} "~[unsanitized]~[.]")
  set_tests_properties(layer_test_${sanitizer} PROPERTIES TIMEOUT 900)
endfunction()

if(NOT KWELD_SANITIZE)
  add_sanitized_layer(address)
  add_sanitized_layer(thread)
endif()
