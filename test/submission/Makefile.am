SUITES += test/submission/test-old-pocl
test_submission_test_old_pocl_CPPFLAGS = $(TILE_SUITE_CPPFLAGS)
test_submission_test_old_pocl_LDADD = test/driver/libstrict.la $(TILE_SUITE_LIBS)

SUITES += test/submission/test-order
test_submission_test_order_LDADD = $(SUITE_LIBS)

SUITES += test/submission/test-failure
test_submission_test_failure_LDADD = $(STRICT_SUITE_LIBS)

SUITES += test/submission/test-aftermath
test_submission_test_aftermath_LDADD = $(STRICT_SUITE_LIBS)

SUITES += test/submission/test-submission
test_submission_test_submission_LDADD = $(STRICT_SUITE_LIBS)

SUITES += test/submission/test-failure-growth
test_submission_test_failure_growth_LDADD = $(COUNTED_SUITE_LIBS)
