kweld_test(schedule_test SOURCES schedule_test.cpp DEPS kweld_execute)
