SUITES += test/loop/test-schedules
test_loop_test_schedules_LDADD = $(INTERNAL_SUITE_LIBS) -lm
test_loop_test_schedules_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)

SUITES += test/loop/test-loop
test_loop_test_loop_LDADD = $(SUITE_LIBS)

SUITES += test/loop/test-arrays
test_loop_test_arrays_LDADD = $(STRICT_SUITE_LIBS)
