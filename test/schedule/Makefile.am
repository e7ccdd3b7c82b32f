SUITES += test/schedule/test-placement
test_schedule_test_placement_LDADD = blas/libclutil-blas.la $(SUITE_LIBS)

SUITES += test/schedule/test-partition
test_schedule_test_partition_LDADD = $(INTERNAL_SUITE_LIBS)
test_schedule_test_partition_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)

SUITES += test/schedule/test-tasks
test_schedule_test_tasks_LDADD = blas/libclutil-blas.la $(STRICT_SUITE_LIBS)
