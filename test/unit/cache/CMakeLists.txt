kweld_test(cache_test SOURCES digest_test.cpp DEPS kweld_cache LABELS cache)
