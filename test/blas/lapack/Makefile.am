check_LTLIBRARIES += test/blas/lapack/libcases.la
test_blas_lapack_libcases_la_SOURCES = test/blas/lapack/cases.c test/blas/lapack/cases.h \
	test/blas/lapack/dense.c test/blas/lapack/dense.h test/blas/lapack/residuals.c \
	test/blas/lapack/typed.c
LAPACK_SUITE_LIBS = test/blas/lapack/libcases.la $(LEVEL3_LIBS) $(SUITE_LIBS)

LAPACK_SUITES = test/blas/lapack/test-lapack test/blas/lapack/test-lapack-edges \
	test/blas/lapack/test-lapack-enqueue
test_blas_lapack_test_lapack_LDADD = $(LAPACK_SUITE_LIBS)
test_blas_lapack_test_lapack_edges_LDADD = $(LAPACK_SUITE_LIBS)
test_blas_lapack_test_lapack_enqueue_LDADD = $(LAPACK_SUITE_LIBS)

LAPACK_SUITES += test/blas/lapack/test-lapack-gpu test/blas/lapack/test-lapack-loss
test_blas_lapack_test_lapack_gpu_LDADD = test/driver/libstrict.la $(LAPACK_SUITE_LIBS)
test_blas_lapack_test_lapack_loss_LDADD = test/driver/libstrict.la $(LAPACK_SUITE_LIBS)

LAPACK_SUITES += test/blas/lapack/test-lapack-garbage
test_blas_lapack_test_lapack_garbage_CPPFLAGS = $(TILE_SUITE_CPPFLAGS)
test_blas_lapack_test_lapack_garbage_LDADD = test/driver/libstrict.la $(TILE_SUITE_LIBS)

SUITES += $(LAPACK_SUITES)
ONCE_TESTS += $(LAPACK_SUITES)
SANITIZED_TESTS += test/blas/lapack/test-lapack-loss
