check_LTLIBRARIES += test/blas/level3/libcases.la
test_blas_level3_libcases_la_SOURCES = test/blas/level3/cases.c test/blas/level3/cases.h \
	test/blas/level3/reference.c test/blas/level3/reference.h test/blas/level3/typed.c
LEVEL3_LIBS = test/blas/level3/libcases.la $(PRODUCT_LIBS)

LEVEL3_SUITES = test/blas/level3/test-level3 test/blas/level3/test-level3-enqueue \
	test/blas/level3/test-level3-refusals test/blas/level3/test-trsm-accuracy
test_blas_level3_test_level3_LDADD = $(LEVEL3_LIBS) $(SUITE_LIBS)
test_blas_level3_test_level3_enqueue_LDADD = $(LEVEL3_LIBS) $(SUITE_LIBS)
test_blas_level3_test_level3_refusals_LDADD = $(LEVEL3_LIBS) $(SUITE_LIBS)
test_blas_level3_test_trsm_accuracy_LDADD = $(LEVEL3_LIBS) $(SUITE_LIBS)

LEVEL3_SUITES += test/blas/level3/test-level3-tiles test/blas/level3/test-level3-loss
test_blas_level3_test_level3_tiles_LDADD = $(LEVEL3_LIBS) $(SUITE_LIBS)
test_blas_level3_test_level3_loss_LDADD = test/driver/libstrict.la $(LEVEL3_LIBS) $(SUITE_LIBS)

SUITES += $(LEVEL3_SUITES)
ONCE_TESTS += test/blas/level3/test-level3-enqueue test/blas/level3/test-level3-loss \
	test/blas/level3/test-level3-refusals test/blas/level3/test-level3-tiles
CORE_TESTS += test/blas/level3/test-level3 test/blas/level3/test-level3-enqueue
SANITIZED_TESTS += test/blas/level3/test-level3-enqueue test/blas/level3/test-level3-loss \
	test/blas/level3/test-level3-refusals
