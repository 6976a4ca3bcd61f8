kweld_library(kweld_level_zero
  SOURCES backend.cpp callbacks.cpp capabilities.cpp clock.cpp event_pool.cpp kernel.cpp loader.cpp
          memory.cpp module.cpp queue.cpp session.cpp signal.cpp stream.cpp
  DEPS kweld_execute deps::level_zero_headers deps::system)
