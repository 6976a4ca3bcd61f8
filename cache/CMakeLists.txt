file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kweld_library(kweld_cache SOURCES ${sources} DEPS kweld_support)

kweld_library(kweld-valkey MODULE
  SOURCES valkey/client.cpp valkey/socket.cpp valkey/tls.cpp
  PRIVATE_DEPS deps::expected deps::hiredis deps::openssl deps::system)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/valkey/exports.map")
set_target_properties(kweld-valkey PROPERTIES LINK_DEPENDS "${exports}")
target_link_options(kweld-valkey PRIVATE "LINKER:--version-script=${exports}")
