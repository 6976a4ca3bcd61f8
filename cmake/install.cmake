# The install rules and the package. Its files find each other by relative paths, so bin/ and lib/
# are fixed, and the whole may be moved.

set(packaging "${PROJECT_SOURCE_DIR}/packaging")
set(generated "${PROJECT_BINARY_DIR}/packaging")

# Lets programs that link an older libstdc++ than the compiler's use libkweld.
target_sources(kweld PRIVATE "${packaging}/older_libstdcxx.cpp")
set_source_files_properties("${packaging}/older_libstdcxx.cpp" TARGET_DIRECTORY kweld
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# install_binary(TARGET [FOLDER...] [ARGS install arguments...])
# The folders, under lib/, hold the libraries that the target needs. In a bundle they become its
# whole search path, so that nothing of the toolchain's is used. The build tree has the same layout.
function(install_binary target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ARGS")
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND "$ORIGIN/../lib/" OUTPUT_VARIABLE folders)
  set_target_properties(${target} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${folders}" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} ${arg_ARGS} RUNTIME DESTINATION bin LIBRARY DESTINATION lib
          INCLUDES DESTINATION include)
  if(NOT KWELD_BUNDLE)
    return()
  endif()

  get_target_property(type ${target} TYPE)
  set(folder $<IF:$<STREQUAL:${type},EXECUTABLE>,bin,lib>)
  set(file "\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/$<TARGET_FILE_NAME:${target}>")
  if(folders)
    string(JOIN ":" path ${folders})
    install(CODE "file(RPATH_SET FILE \"${file}\" NEW_RPATH [[${path}]])")
  else()
    install(CODE "file(RPATH_REMOVE FILE \"${file}\")")
  endif()
endfunction()

# A driver inherits the search path of whatever loads it. So the libraries that enter users'
# programs have none, and the compiler's LLVM has a folder to itself.
install_binary(kweld ARGS EXPORT kweld)
install_binary(kweld_cli . kweld/runtime ARGS RUNTIME_DEPENDENCY_SET runtime)
install_binary(kweld-valkey kweld/runtime ARGS RUNTIME_DEPENDENCY_SET runtime)
install_binary(kweld-jit kweld/compiler kweld/runtime ARGS RUNTIME_DEPENDENCY_SET compiler)
install_binary(kweld-prepare kweld/runtime ARGS RUNTIME_DEPENDENCY_SET runtime)
foreach(guest kweld_layer kweld_level_zero_proxy)
  if(TARGET ${guest})
    install_binary(${guest})
  endif()
endforeach()

if(KWELD_BUNDLE)
  set(of_glibc "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt)\\.so")
  install(RUNTIME_DEPENDENCY_SET runtime PRE_EXCLUDE_REGEXES ${of_glibc} "^libkweld" "^libOpenCL"
          LIBRARY DESTINATION lib/kweld/runtime)
  install(RUNTIME_DEPENDENCY_SET compiler PRE_EXCLUDE_REGEXES ${of_glibc} "^libstdc\\+\\+" "^libgcc_s"
          LIBRARY DESTINATION lib/kweld/compiler)
  if(KWELD_LLVM_SPIRV AND NOT KWELD_STATIC_LLVM)
    file(REAL_PATH "${KWELD_LLVM_SPIRV}" translator)
    install(PROGRAMS "${translator}" DESTINATION lib/kweld/compiler RENAME llvm-spirv-19)
    install(PROGRAMS "${packaging}/llvm-spirv-19.sh" DESTINATION bin RENAME llvm-spirv-19)
  endif()
  if(TARGET kweld_layer)
    # For programs whose own loader ignores layers.
    file(REAL_PATH "${KWELD_OPENCL_LOADER}" loader)
    install(FILES "${loader}" DESTINATION lib/kweld RENAME libOpenCL.so.1)
  endif()
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file("${generated}/kweld-config-version.cmake"
                                 COMPATIBILITY AnyNewerVersion)
configure_file("${packaging}/kweld.pc.in" "${generated}/kweld.pc" @ONLY)
install(EXPORT kweld NAMESPACE kweld:: FILE kweld-config.cmake DESTINATION lib/cmake/kweld)
install(FILES "${generated}/kweld-config-version.cmake" DESTINATION lib/cmake/kweld)
install(FILES "${generated}/kweld.pc" DESTINATION lib/pkgconfig)
install(DIRECTORY runtime/include/ DESTINATION include)

add_custom_command(OUTPUT "${generated}/kweld.1" "${generated}/kweld.bash" DEPENDS kweld_cli
  COMMAND kweld_cli manual > "${generated}/kweld.1"
  COMMAND kweld_cli completion bash > "${generated}/kweld.bash"
  COMMENT "Writing the man page and the shell's completion")
add_custom_target(kweld_reference ALL DEPENDS "${generated}/kweld.1" "${generated}/kweld.bash")
install(FILES "${generated}/kweld.1" DESTINATION share/man/man1)
install(FILES "${generated}/kweld.bash" DESTINATION share/bash-completion/completions RENAME kweld)
install(FILES LICENSE NOTICE README.md DESTINATION share/doc/kweld OPTIONAL)
install(DIRECTORY docs examples DESTINATION share/doc/kweld)

include("${CMAKE_CURRENT_LIST_DIR}/licenses.cmake")

set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_FILE_NAME "kweld-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
include(CPack)
