kweld_library(kweld_support
  SOURCES
    detached_process.cpp
    digest.cpp
    exit_hook.cpp
    files.cpp
    search_path.cpp
    warnings.cpp
  DEPS deps::expected deps::system
  PRIVATE_DEPS deps::sodium)
