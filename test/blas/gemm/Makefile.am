check_LTLIBRARIES += test/libproducts.la
test_libproducts_la_SOURCES = test/support/products.c test/support/products.h
PRODUCT_LIBS = test/libproducts.la blas/libclutil-blas.la

SUITES += test/blas/gemm/test-gemm-plan
test_blas_gemm_test_gemm_plan_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/blas
test_blas_gemm_test_gemm_plan_LDADD = blas/libgemm.la $(SUITE_LIBS)

SUITES += test/blas/gemm/test-gemm
test_blas_gemm_test_gemm_LDADD = $(PRODUCT_LIBS) $(SUITE_LIBS) -lm

SUITES += test/blas/gemm/test-gemm-enqueue
test_blas_gemm_test_gemm_enqueue_LDADD = $(PRODUCT_LIBS) $(SUITE_LIBS)

SUITES += test/blas/gemm/test-gemm-loss
test_blas_gemm_test_gemm_loss_LDADD = test/driver/libstrict.la $(PRODUCT_LIBS) $(SUITE_LIBS)

SUITES += test/blas/gemm/test-gemm-pipeline
test_blas_gemm_test_gemm_pipeline_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/blas
test_blas_gemm_test_gemm_pipeline_LDADD = test/libproducts.la blas/libgemm.la $(STRICT_SUITE_LIBS)

SUITES += test/blas/gemm/test-gemm-rates
test_blas_gemm_test_gemm_rates_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/blas
test_blas_gemm_test_gemm_rates_LDADD = test/libproducts.la blas/libgemm.la $(STRICT_SUITE_LIBS)

SUITES += test/blas/gemm/test-matmul
test_blas_gemm_test_matmul_LDADD = blas/libclutil-blas.la $(SUITE_LIBS)
