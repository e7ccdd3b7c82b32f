SUITES += test/trace/test-timeline
test_trace_test_timeline_LDADD = $(INTERNAL_SUITE_LIBS)
test_trace_test_timeline_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)

SUITES += test/trace/test-trace
test_trace_test_trace_LDADD = $(SUITE_LIBS)
