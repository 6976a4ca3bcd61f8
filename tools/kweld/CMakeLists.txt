kweld_library(kweld_command SOURCES command.cpp DEPS kweld_cache PRIVATE_DEPS deps::cli11)
# Optimizing CLI11 takes long and gains nothing.
target_compile_options(kweld_command PRIVATE -O0)

kweld_executable(kweld_cli OUTPUT_NAME kweld
  SOURCES
    cache_command.cpp
    config_command.cpp
    main.cpp
    bench_command.cpp
    bench/frame.cpp
    devices_command.cpp
  DEPS
    kweld_command
    kweld_devices
    kweld_engine
    deps::json)
target_compile_definitions(kweld_cli PRIVATE KWELD_VERSION="${PROJECT_VERSION}")
