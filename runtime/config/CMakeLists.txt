kweld_library(kweld_config SOURCES diagnostics.cpp settings.cpp stats.cpp DEPS kweld_model)
