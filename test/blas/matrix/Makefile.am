SUITES += test/blas/matrix/test-matrix
test_blas_matrix_test_matrix_LDADD = $(PRODUCT_LIBS) $(SUITE_LIBS)
