file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kweld_library(kweld SHARED SOURCES ${sources} PRIVATE_DEPS kweld_devices kweld_execute)
add_library(kweld::kweld ALIAS kweld)

# Users see the public headers and nothing else.
set(public_headers "${PROJECT_SOURCE_DIR}/runtime/include")
target_include_directories(kweld PRIVATE "${public_headers}")
target_compile_features(kweld INTERFACE cxx_std_20)
set_target_properties(kweld PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${public_headers}>"
  VERSION ${PROJECT_VERSION} SOVERSION 0
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(kweld PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
                                  LINKER:-Bsymbolic-functions)
