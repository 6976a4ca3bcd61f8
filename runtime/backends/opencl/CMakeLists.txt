kweld_library(kweld_opencl
  SOURCES backend.cpp connection.cpp context.cpp device.cpp driver.cpp event.cpp kernel.cpp
          memory.cpp module.cpp queue.cpp
  DEPS kweld_model deps::opencl_headers deps::system)
