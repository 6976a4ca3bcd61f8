file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kweld_library(kweld_support SOURCES ${sources} DEPS deps::expected deps::system
  PRIVATE_DEPS deps::sodium)
