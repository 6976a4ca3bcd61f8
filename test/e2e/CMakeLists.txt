kweld_test(e2e_test
  SOURCES analysis_test.cpp caching_test.cpp dependence_test.cpp errors_test.cpp extension_test.cpp
          fast_math_test.cpp harness.cpp indices_test.cpp meaning_test.cpp process_test.cpp
          promotion_test.cpp proofs_test.cpp queue_test.cpp resident_test.cpp resources_test.cpp
          welding_test.cpp
  DEPS kweld::kweld deps::system
  NEEDS fuse_two_kernels kweld-jit
  LABELS e2e)
# Every file starts with the same heavy headers.
set_target_properties(e2e_test PROPERTIES UNITY_BUILD ON)
