kweld_library(kweld_cache
  SOURCES digest.cpp
  DEPS deps::expected deps::system
  PRIVATE_DEPS deps::sodium)
