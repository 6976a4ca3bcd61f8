# The operations are part of libkweld.
set(sources gemm.cpp gemm_own.cpp half.cpp operands.cpp row_operations.cpp transpose.cpp
            variants.cpp)

foreach(name common dot reduce rows tiled transpose)
  file(READ kernels/${name}.cl ${name}_source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels/${name}.cl)
endforeach()
configure_file(sources.cpp.in sources.cpp @ONLY)

# Only their headers are needed to build. The libraries are loaded by the first product that suits.
option(KWELD_ONEDNN "Use oneDNN for matrix products, if it is found" ON)
option(KWELD_CLBLAST "Use CLBlast for matrix products, if it is found" ON)
find_path(KWELD_ONEDNN_INCLUDE oneapi/dnnl/dnnl.h)
find_path(KWELD_CLBLAST_INCLUDE clblast_c.h)
foreach(library ONEDNN CLBLAST)
  if(KWELD_OPENCL AND KWELD_${library} AND KWELD_${library}_INCLUDE)
    string(TOLOWER gemm_${library}.cpp source)
    list(APPEND sources ${source})
    list(APPEND libraries KWELD_WITH_${library})
    target_include_directories(kweld SYSTEM PRIVATE "${KWELD_${library}_INCLUDE}")
  endif()
endforeach()
if(libraries)
  list(APPEND sources gemm_library.cpp)
  target_link_libraries(kweld PRIVATE kweld_opencl)
  target_compile_definitions(kweld PRIVATE ${libraries})
endif()

target_sources(kweld PRIVATE ${sources} "${CMAKE_CURRENT_BINARY_DIR}/sources.cpp")
