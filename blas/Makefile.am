lib_LTLIBRARIES += blas/libclutil-blas.la
include_HEADERS += blas/include/clutil-blas.h
pkgconfig_DATA += blas/clutil-blas.pc

# The library with its internals still visible, for the tests of its parts.
noinst_LTLIBRARIES += blas/libgemm.la
blas_libgemm_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/blas -Ikernels $(CLBLAST_CFLAGS)
blas_libgemm_la_CFLAGS = $(LIBRARY_CFLAGS)
blas_libgemm_la_LIBADD = libclutil/libclutil.la $(CLBLAST_LIBS) $(OPENCL_LIBS) -lm

blas_libclutil_blas_la_SOURCES =
blas_libclutil_blas_la_LIBADD = blas/libgemm.la
blas_libclutil_blas_la_LDFLAGS = $(LIBRARY_LDFLAGS) \
	-Wl,--version-script=$(srcdir)/libclutil/exports.map

blas_libgemm_la_SOURCES = \
	blas/blocked.c \
	blas/cache.c blas/cache.h \
	blas/crew.c blas/crew.h \
	blas/dealer.c blas/dealer.h \
	blas/enqueue.c blas/enqueue.h \
	blas/estimate.c blas/estimate.h \
	blas/feeder.c blas/feeder.h \
	blas/gemm.c \
	blas/matmul.c \
	blas/matrix.c blas/matrix.h \
	blas/merge.c blas/merge.h \
	blas/order.c blas/plan.c blas/plan.h \
	blas/pipeline.c blas/pipeline.h \
	blas/problem.c blas/problem.h \
	blas/scale.c blas/scale.h \
	blas/sizes.h \
	blas/solve.c blas/solve.h \
	blas/station.c blas/station.h \
	blas/tile-kernel.h

include blas/tiles/Makefile.am
include blas/preload/Makefile.am
