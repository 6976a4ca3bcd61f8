if(KWELD_OPENCL)
  kweld_executable(kweld-prepare SOURCES job.cpp main.cpp DEPS kweld_execute kweld_opencl)
  add_dependencies(kweld_layer kweld-prepare)
endif()
