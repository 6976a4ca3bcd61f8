file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kweld_library(kweld_level_zero SOURCES ${sources}
  DEPS kweld_execute deps::level_zero_headers deps::system)
