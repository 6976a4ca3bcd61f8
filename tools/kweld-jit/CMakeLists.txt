kweld_executable(kweld-jit SOURCES main.cpp DEPS kweld_jit_server)
