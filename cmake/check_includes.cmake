# Fails if a folder includes one that it must not depend on. Run with cmake -P.
cmake_minimum_required(VERSION 3.25)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)

function(may_include folder)
  string(JOIN "|" allowed ${folder} ${ARGN})
  file(GLOB_RECURSE files "${root}/${folder}/*.h" "${root}/${folder}/*.hpp"
       "${root}/${folder}/*.cpp")
  foreach(file IN LISTS files)
    file(STRINGS "${file}" includes
         REGEX "^#include [\"<](\\.\\.|cache|runtime|passes|jit|tools|test|llvm|clang)/")
    list(FILTER includes EXCLUDE REGEX "^#include [\"<](${allowed})/")
    if(includes)
      message(SEND_ERROR "${file}: ${folder} may not depend on this: ${includes}")
    endif()
  endforeach()
endfunction()

set(model cache runtime/model)
set(engine ${model} runtime/engine)
set(back_ends ${engine} runtime/opencl runtime/level_zero runtime/devices)

may_include(cache)
may_include(runtime/model cache)
may_include(runtime/engine ${model})
may_include(runtime/opencl ${engine})
may_include(runtime/level_zero ${engine})
may_include(runtime/devices ${back_ends})
may_include(runtime/layer ${engine} runtime/opencl)
may_include(runtime/include)
may_include(runtime/api ${back_ends} runtime/include)
may_include(runtime/ops ${back_ends} runtime/include runtime/api)
may_include(passes ${model} llvm)
may_include(jit ${model} passes llvm clang)
