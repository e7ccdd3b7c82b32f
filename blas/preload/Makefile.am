# The drop-in links nothing but libc, and loads the other libraries when it needs them.
if BUILD_SHARED
lib_LTLIBRARIES += blas/libclutil-preload.la
endif
blas_libclutil_preload_la_SOURCES = \
	blas/preload/call.c blas/preload/call.h \
	blas/preload/compute.c blas/preload/compute.h \
	blas/preload/devices.c blas/preload/devices.h \
	blas/preload/dispatch.c blas/preload/dispatch.h \
	blas/preload/entries.c \
	blas/preload/equation.c blas/preload/equation.h \
	blas/preload/exceptions.c blas/preload/exceptions.h \
	blas/preload/fingerprint.c blas/preload/fingerprint.h \
	blas/preload/host.c blas/preload/host.h \
	blas/preload/job.c \
	blas/preload/lapack.c blas/preload/lapack.h \
	blas/preload/library.c blas/preload/library.h \
	blas/preload/loader.c blas/preload/loader.h \
	blas/preload/number.h blas/preload/plain.c \
	blas/preload/policy.c blas/preload/policy.h \
	blas/preload/prefault.c blas/preload/prefault.h \
	blas/preload/probe.c blas/preload/probe.h \
	blas/preload/rates.c blas/preload/rates.h \
	blas/preload/request.h blas/preload/route.c blas/preload/routines.h \
	blas/preload/settings.c blas/preload/settings.h \
	blas/preload/system.c blas/preload/system.h \
	blas/preload/tally.c blas/preload/tally.h
blas_libclutil_preload_la_CFLAGS = $(LIBRARY_CFLAGS) -shared
blas_libclutil_preload_la_LDFLAGS = -shared -avoid-version -no-undefined -pthread -Wl,-z,nodelete
blas_libclutil_preload_la_LIBADD = $(DL_LIBS)

# The sample and the benchmarks that go with it.
if HAVE_SCALAPACK
noinst_PROGRAMS += samples/scalapack
samples_scalapack_LDADD = $(SCALAPACK_LIBS)
samples_scalapack_LDFLAGS = -export-dynamic
endif

if BUILD_SHARED
noinst_PROGRAMS += bench/drop-in
bench_drop_in_LDADD = blas/libclutil-preload.la $(BENCH_LIBS) $(DL_LIBS)
endif
EXTRA_DIST += bench/numpy
