if(NOT KWELD_OPENCL)
  return()
endif()

kweld_test(engine_test
  SOURCES rig.cpp commands_test.cpp device_clock_test.cpp formula_test.cpp plans_test.cpp queue_test.cpp
    support_test.cpp svm_test.cpp
  DEPS kweld_devices kweld_execute kweld_opencl kweld_record deps::json
  NEEDS kweld_cli kweld-jit
  LABELS engine)
