kweld_executable(kweld-jit SOURCES main.cpp DEPS kweld_jit_server)
# It starts sooner with nothing to relocate.
target_link_options(kweld-jit PRIVATE -no-pie)
