# Builds inside kweld's tree, or alone against an installed kweld.
cmake_minimum_required(VERSION 3.25)
project(kweld_embedding LANGUAGES C CXX)

if(NOT TARGET kweld::kweld)
  find_package(kweld 0.1 REQUIRED)
endif()

add_executable(compile_only compile_only.c)
target_link_libraries(compile_only PRIVATE kweld::kweld)

find_package(OpenCL)
if(OpenCL_FOUND)
  add_executable(tiny_sycl tiny_sycl_demo.cpp)
  target_link_libraries(tiny_sycl PRIVATE kweld::kweld OpenCL::OpenCL)
endif()
