kweld_library(kweld_model
  SOURCES formula.cpp plan.cpp refusal.cpp request.cpp
  DEPS kweld_cache)
