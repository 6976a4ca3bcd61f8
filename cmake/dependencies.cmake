# Every outside library, as a target named deps::NAME.

# kweld_dependency(NAME [LIBS ...] [INCLUDES ...] [DEFINES ...])
function(kweld_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBS;INCLUDES;DEFINES")
  add_library(deps::${name} INTERFACE IMPORTED)
  target_link_libraries(deps::${name} INTERFACE ${arg_LIBS})
  target_include_directories(deps::${name} SYSTEM INTERFACE ${arg_INCLUDES})
  target_compile_definitions(deps::${name} INTERFACE ${arg_DEFINES})
endfunction()

find_package(Threads REQUIRED)
kweld_dependency(system LIBS Threads::Threads ${CMAKE_DL_LIBS})

find_package(tl-expected REQUIRED)
kweld_dependency(expected LIBS tl::expected)

find_package(nlohmann_json 3 REQUIRED)
kweld_dependency(json LIBS nlohmann_json::nlohmann_json)

find_path(KWELD_CLI11_INCLUDE CLI/CLI.hpp REQUIRED)
kweld_dependency(cli11 INCLUDES "${KWELD_CLI11_INCLUDE}")

find_path(KWELD_SODIUM_INCLUDE sodium.h REQUIRED)
find_library(KWELD_SODIUM NAMES libsodium.a sodium REQUIRED)
kweld_dependency(sodium LIBS "${KWELD_SODIUM}" INCLUDES "${KWELD_SODIUM_INCLUDE}")

find_path(KWELD_HIREDIS_INCLUDE hiredis/hiredis.h REQUIRED)
find_library(KWELD_HIREDIS hiredis REQUIRED)
kweld_dependency(hiredis LIBS "${KWELD_HIREDIS}" INCLUDES "${KWELD_HIREDIS_INCLUDE}")

find_package(OpenSSL REQUIRED)
kweld_dependency(openssl LIBS OpenSSL::SSL)

find_path(KWELD_OPENCL_INCLUDE CL/cl_layer.h)
find_library(KWELD_OPENCL_LOADER OpenCL)
if(KWELD_OPENCL_INCLUDE AND KWELD_OPENCL_LOADER)
  kweld_dependency(opencl_headers INCLUDES "${KWELD_OPENCL_INCLUDE}"
    DEFINES CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_0_APIS
            CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS
            CL_USE_DEPRECATED_OPENCL_2_2_APIS)
  kweld_dependency(opencl_loader LIBS deps::opencl_headers "${KWELD_OPENCL_LOADER}")
elseif(KWELD_OPENCL)
  message(FATAL_ERROR "Install OpenCL's headers and loader, or pass -DKWELD_OPENCL=OFF")
endif()

if(KWELD_LEVEL_ZERO)
  find_path(KWELD_LEVEL_ZERO_INCLUDE level_zero/ze_api.h)
  if(NOT KWELD_LEVEL_ZERO_INCLUDE)
    message(FATAL_ERROR "Install Level Zero's headers, or pass -DKWELD_LEVEL_ZERO=OFF")
  endif()
  find_library(KWELD_LEVEL_ZERO_LOADER NAMES ze_loader libze_loader.so.1)
  kweld_dependency(level_zero_headers INCLUDES "${KWELD_LEVEL_ZERO_INCLUDE}")
endif()

if(KWELD_TESTS)
  find_package(Catch2 3 REQUIRED)
  kweld_dependency(catch2 LIBS Catch2::Catch2)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/llvm.cmake")
