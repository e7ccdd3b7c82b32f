SUITES += test/blas/preload/test-offload-policy
test_blas_preload_test_offload_policy_SOURCES = test/blas/preload/test-offload-policy.c \
	blas/preload/equation.c blas/preload/job.c blas/preload/policy.c blas/preload/probe.c \
	blas/preload/rates.c
test_blas_preload_test_offload_policy_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/blas
test_blas_preload_test_offload_policy_LDADD = $(SUITE_LIBS)

if BUILD_SHARED
check_LTLIBRARIES += test/blas/preload/libhost32.la test/blas/preload/libhost64.la
test_blas_preload_libhost32_la_SOURCES = test/blas/preload/host.c test/blas/preload/host.h
test_blas_preload_libhost32_la_LDFLAGS = -module -avoid-version -rpath '$(libdir)'
test_blas_preload_libhost64_la_SOURCES = $(test_blas_preload_libhost32_la_SOURCES)
test_blas_preload_libhost64_la_CPPFLAGS = $(AM_CPPFLAGS) -DWIDE
test_blas_preload_libhost64_la_LDFLAGS = $(test_blas_preload_libhost32_la_LDFLAGS)

SUITES += test/blas/preload/test-drop-in
test_blas_preload_test_drop_in_LDADD = blas/libclutil-preload.la $(STRICT_SUITE_LIBS) $(DL_LIBS) -lm
test_blas_preload_test_drop_in_LDFLAGS = -export-dynamic
EXTRA_test_blas_preload_test_drop_in_DEPENDENCIES = test/blas/preload/libhost32.la test/blas/preload/libhost64.la \
	blas/libclutil-blas.la

SUITES += test/blas/preload/test-drop-in-lapack
test_blas_preload_test_drop_in_lapack_LDADD = $(test_blas_preload_test_drop_in_LDADD)
test_blas_preload_test_drop_in_lapack_LDFLAGS = -export-dynamic
EXTRA_test_blas_preload_test_drop_in_lapack_DEPENDENCIES = $(EXTRA_test_blas_preload_test_drop_in_DEPENDENCIES)
endif
EXTRA_DIST += test/blas/preload/harness.h test/blas/preload/python-suites.sh
