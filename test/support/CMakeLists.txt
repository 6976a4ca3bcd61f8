configure_file(paths.cpp.in paths.cpp @ONLY)
set(paths "${CMAKE_CURRENT_BINARY_DIR}/paths.cpp")

kweld_library(kweld_test_support SOURCES main.cpp support.cpp "${paths}" DEPS deps::catch2)
# A test with a main() of its own must be able to leave this one out.
set_target_properties(kweld_test_support PROPERTIES UNITY_BUILD OFF)

kweld_library(kweld_test_valkey SOURCES valkey.cpp DEPS kweld_local_server kweld_test_support)
