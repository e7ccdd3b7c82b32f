# Each sample checks its own result, so each is a test as well.
SAMPLES =
noinst_PROGRAMS += $(SAMPLES)
TESTS += $(SAMPLES)

SAMPLES += samples/saxpy samples/mandelbrot samples/filter
samples_saxpy_LDADD = libclutil/libclutil.la
samples_mandelbrot_LDADD = libclutil/libclutil.la
samples_filter_LDADD = libclutil/libclutil.la
CLEANFILES += mandelbrot.ppm

SAMPLES += samples/thumbnails samples/existing-program
samples_thumbnails_LDADD = libclutil/libclutil.la
samples_existing_program_LDADD = libclutil/libclutil.la $(OPENCL_LIBS)

SAMPLES += samples/network samples/tensors
samples_network_LDADD = blas/libclutil-blas.la libclutil/libclutil.la -lm
samples_tensors_LDADD = libclutil/libclutil.la

# The multiply is a library of its own, so that the benchmark times the very same code.
noinst_LTLIBRARIES += samples/libtextbook.la
samples_libtextbook_la_SOURCES = samples/textbook-multiply.c samples/textbook-multiply.h
samples_libtextbook_la_LIBADD = blas/libclutil-blas.la libclutil/libclutil.la
SAMPLES += samples/textbook
samples_textbook_LDADD = samples/libtextbook.la

SAMPLES += samples/textbook-lambda
samples_textbook_lambda_SOURCES = samples/textbook-lambda.cpp
samples_textbook_lambda_LDADD = blas/libclutil-blas.la libclutil/libclutil.la

# The factorisation is a library too. It loads LAPACK at run time, if there is one, to check itself.
noinst_LTLIBRARIES += samples/libcholesky.la
samples_libcholesky_la_SOURCES = samples/tiled-cholesky.c samples/tiled-cholesky.h \
	samples/cholesky-check.c
samples_libcholesky_la_LIBADD = blas/libclutil-blas.la libclutil/libclutil.la $(DL_LIBS) -lm
SAMPLES += samples/cholesky
samples_cholesky_LDADD = samples/libcholesky.la

SAMPLES += samples/heat
samples_heat_LDADD = libclutil/libclutil.la -lm

noinst_LTLIBRARIES += samples/libcg.la
samples_libcg_la_SOURCES = samples/cg-solver.c samples/cg-solver.h samples/sparse.c samples/sparse.h
samples_libcg_la_LIBADD = libclutil/libclutil.la -lm
SAMPLES += samples/conjugate-gradients
samples_conjugate_gradients_LDADD = samples/libcg.la
