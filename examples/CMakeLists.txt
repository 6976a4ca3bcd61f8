kweld_executable(fuse_two_kernels SOURCES fuse_two_kernels.cpp DEPS kweld::kweld)
