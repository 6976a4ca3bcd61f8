kweld_library(kweld_command SOURCES command.cpp wording.cpp DEPS kweld_support PRIVATE_DEPS deps::cli11)
# Optimizing CLI11 takes long and gains nothing.
target_compile_options(kweld_command PRIVATE -O0)

kweld_library(kweld_child SOURCES layered/child.cpp layered/group_witness.cpp layered/signal_relay.cpp
  DEPS kweld_support)
kweld_library(kweld_local_server SOURCES bench/local_server.cpp DEPS kweld_child)

# Every source that the libraries above do not have.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX
     "/(command|wording|child|group_witness|signal_relay|local_server)\\.cpp$")
kweld_executable(kweld_cli OUTPUT_NAME kweld SOURCES ${sources}
  DEPS kweld::kweld kweld_backends kweld_child kweld_command kweld_devices kweld_execute kweld_local_server
       deps::json)
target_compile_definitions(kweld_cli PRIVATE KWELD_VERSION="${PROJECT_VERSION}"
                                             KWELD_OPENCL_LOADER="${KWELD_OPENCL_LOADER}")
