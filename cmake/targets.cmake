# The functions with which each folder declares its targets.

# Everything but the tests. Building it also checks which folder includes which.
add_custom_target(product ALL
  COMMAND "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_LIST_DIR}/check_includes.cmake"
  COMMENT "Checking includes between folders")

function(kweld_set_up_target name)
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
  target_link_libraries(${name} PUBLIC ${ARGN})

  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  if(NOT folder MATCHES "^test")
    add_dependencies(product ${name})
  endif()

  # Without a build type, optimization goes where it pays: the compiler's time is spent inside
  # LLVM, and a test's inside what it tests.
  if(CMAKE_BUILD_TYPE)
    return()
  elseif(folder MATCHES "^(passes|jit|tools)")
    target_compile_options(${name} PRIVATE -O1)
  elseif(NOT folder MATCHES "^test")
    target_compile_options(${name} PRIVATE -O2)
  endif()
endfunction()

# kweld_library(NAME [SHARED | MODULE | OBJECT] SOURCES ... [DEPS ...] [PRIVATE_DEPS ...])
function(kweld_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPS;PRIVATE_DEPS")
  set(kind STATIC)
  if(arg_UNPARSED_ARGUMENTS)
    set(kind ${arg_UNPARSED_ARGUMENTS})
  endif()
  add_library(${name} ${kind} ${arg_SOURCES})
  kweld_set_up_target(${name} ${arg_DEPS})
  target_link_libraries(${name} PRIVATE ${arg_PRIVATE_DEPS})
  if(kind MATCHES "SHARED|MODULE")
    # These load into other people's programs, so the archives inside them export nothing.
    target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL)
  endif()
endfunction()

# kweld_guest_library(NAME OUTPUT_NAME FILE SOURCES ... DEPS ...) exports what exports.map lists.
# It loads into programs that have a libstdc++ of their own, often an older one, so it brings its
# own and hides it. It has threads and exit handlers, so it is never unloaded.
function(kweld_guest_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUTPUT_NAME" "SOURCES;DEPS")
  kweld_library(${name} MODULE SOURCES ${arg_SOURCES} PRIVATE_DEPS ${arg_DEPS})
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME ${arg_OUTPUT_NAME} LINK_DEPENDS "${exports}" UNITY_BUILD ON)
  target_link_options(${name} PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete)
  if(NOT KWELD_SANITIZE)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
    set_target_properties(${name} PROPERTIES SKIP_BUILD_RPATH ON)
  endif()
endfunction()

# kweld_executable(NAME [OUTPUT_NAME FILE] SOURCES ... [DEPS ...])
function(kweld_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUTPUT_NAME" "SOURCES;DEPS")
  add_executable(${name} ${arg_SOURCES})
  kweld_set_up_target(${name} ${arg_DEPS})
  if(arg_OUTPUT_NAME)
    set_target_properties(${name} PROPERTIES OUTPUT_NAME ${arg_OUTPUT_NAME})
  endif()
endfunction()

# kweld_test(NAME SOURCES ... [DEPS ...] [NEEDS target...] [LABELS ...] [ENVIRONMENT VAR=value...]
#            [APART tag...])
# One Catch2 program is one ctest test, since starting a driver for each case would be slow. The
# cases of each APART tag become a test of their own, which shows as skipped if they all skip.
# NEEDS names targets that the test runs or loads without linking them.
function(kweld_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPS;NEEDS;LABELS;ENVIRONMENT;APART")
  kweld_executable(${name} SOURCES ${arg_SOURCES} DEPS kweld_test_support ${arg_DEPS})
  if(arg_NEEDS)
    add_dependencies(${name} ${arg_NEEDS})
  endif()

  set(tests ${name})
  set(the_rest "")
  foreach(tag IN LISTS arg_APART)
    add_test(NAME ${name}.${tag} COMMAND ${name} "[${tag}]")
    list(APPEND tests ${name}.${tag})
    string(APPEND the_rest "~[${tag}]")
  endforeach()
  add_test(NAME ${name} COMMAND ${name} ${the_rest})
  set_tests_properties(${tests} PROPERTIES SKIP_RETURN_CODE 4 TIMEOUT 900
                       LABELS "${arg_LABELS}" ENVIRONMENT "${arg_ENVIRONMENT}")
endfunction()
