SUITES += test/schedule/test-placement
test_schedule_test_placement_LDADD = blas/libclutil-blas.la $(SUITE_LIBS)
