file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
kweld_library(kweld_record SOURCES ${sources} DEPS kweld_execute)
set_target_properties(kweld_record PROPERTIES UNITY_BUILD ON)
