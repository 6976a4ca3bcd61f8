file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kweld_library(kweld_opencl SOURCES ${sources} DEPS kweld_config deps::opencl_headers deps::system)
