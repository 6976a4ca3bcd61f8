file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kweld_library(kweld_opencl SOURCES ${sources} DEPS kweld_model deps::opencl_headers deps::system)
