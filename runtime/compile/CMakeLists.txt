kweld_library(kweld_compile
  SOURCES
    background.cpp
    compiler_process.cpp
    default_compiler.cpp
    preparer.cpp
    service_compiler.cpp
    stored_compiler.cpp
  DEPS kweld_cache kweld_config kweld_protocol)
