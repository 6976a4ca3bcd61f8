kweld_test(cache_test
  SOURCES digest_test.cpp disk_store_test.cpp formats_test.cpp shared_store_test.cpp
  DEPS kweld_cache
  NEEDS kweld-valkey
  LABELS cache)
# As one translation unit it parses Catch2 once.
set_target_properties(cache_test PROPERTIES UNITY_BUILD ON)
