TILE_SUITE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/blas
TILE_SUITE_LIBS = test/libtilecase.la blas/libgemm.la $(SUITE_LIBS) -lm
check_LTLIBRARIES += test/libtilecase.la
test_libtilecase_la_SOURCES = test/blas/backends/tile-case.c test/blas/backends/tile-case.h test/blas/backends/plain-config.h
test_libtilecase_la_CPPFLAGS = $(TILE_SUITE_CPPFLAGS)

SUITES += test/blas/backends/test-packed
test_blas_backends_test_packed_CPPFLAGS = $(TILE_SUITE_CPPFLAGS)
test_blas_backends_test_packed_LDADD = $(TILE_SUITE_LIBS)

SUITES += test/blas/backends/test-clblast
test_blas_backends_test_clblast_CPPFLAGS = $(TILE_SUITE_CPPFLAGS) $(CLBLAST_CFLAGS)
test_blas_backends_test_clblast_LDADD = $(TILE_SUITE_LIBS)

SUITES += test/blas/backends/test-selection
test_blas_backends_test_selection_CPPFLAGS = $(TILE_SUITE_CPPFLAGS)
test_blas_backends_test_selection_LDADD = test/driver/libstrict.la $(TILE_SUITE_LIBS)

SUITES += test/blas/backends/test-tuning
test_blas_backends_test_tuning_CPPFLAGS = $(TILE_SUITE_CPPFLAGS)
test_blas_backends_test_tuning_LDADD = $(TILE_SUITE_LIBS)

SUITES += test/blas/backends/test-accuracy
test_blas_backends_test_accuracy_LDADD = bench/librounding.la blas/libclutil-blas.la $(SUITE_LIBS) -lm

SUITES += test/blas/backends/test-residues
test_blas_backends_test_residues_CPPFLAGS = $(TILE_SUITE_CPPFLAGS)
test_blas_backends_test_residues_LDADD = bench/librounding.la $(TILE_SUITE_LIBS)
