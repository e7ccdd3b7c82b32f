lib_LTLIBRARIES += blas/libclutil-blas.la
include_HEADERS += blas/include/clutil-blas.h

# The library with its internals still visible, for the tests of its parts.
noinst_LTLIBRARIES += blas/libgemm.la
blas_libgemm_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/blas -Ikernels $(CLBLAST_CFLAGS)
blas_libgemm_la_CFLAGS = $(LIBRARY_CFLAGS)
blas_libgemm_la_LIBADD = libclutil/libclutil.la $(CLBLAST_LIBS) $(OPENCL_LIBS) -lm

blas_libclutil_blas_la_SOURCES =
blas_libclutil_blas_la_LIBADD = blas/libgemm.la
blas_libclutil_blas_la_LDFLAGS = $(LIBRARY_LDFLAGS) \
	-Wl,--version-script=$(srcdir)/libclutil/exports.map

blas_libgemm_la_SOURCES = blas/tile-kernel.h

include blas/tiles/Makefile.am
include blas/preload/Makefile.am
