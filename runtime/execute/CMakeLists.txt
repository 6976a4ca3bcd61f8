file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kweld_library(kweld_execute SOURCES ${sources} DEPS kweld_compile kweld_profiles)
