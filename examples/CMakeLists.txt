# Builds inside kweld's tree, or alone against an installed kweld.
cmake_minimum_required(VERSION 3.25)
project(kweld_examples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(kweld 0.1 REQUIRED)
  add_subdirectory(embedding)
endif()

add_executable(fuse_two_kernels fuse_two_kernels.cpp)
target_link_libraries(fuse_two_kernels PRIVATE kweld::kweld)
