file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kweld_library(kweld_compile SOURCES ${sources} DEPS kweld_cache kweld_config kweld_protocol)
