# The command, the drop-in and the installation. A script skips if it lacks an optional package.
SCRIPT_TESTS = test/command/files.sh test/command/usage.sh test/drop-in/netlib.sh \
	test/drop-in/numpy-debian.sh test/drop-in/numpy-wheel.sh test/drop-in/scalapack.sh
if BUILD_SHARED
TESTS += $(SCRIPT_TESTS)
endif
EXTRA_DIST += $(SCRIPT_TESTS) test/support/script.sh test/command/files.py \
	test/drop-in/numpy.sh test/drop-in/products.py \
	test/install/installed.sh test/install/blas-user.c test/install/multiply.c \
	test/install/CMakeLists.txt test/install/meson.build

SANITIZED_TESTS += test/test-npy

installcheck-local:
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/test/install/installed.sh \
		'$(bindir)' '$(libdir)' '$(pkgconfigdir)' '$(mandir)'

if HAVE_CHECK

SUITES += test/test-npy
test_test_npy_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tools
test_test_npy_LDADD = tools/libparts.la $(SUITE_LIBS)

SUITES += test/test-offload-model
test_test_offload_model_SOURCES = test/test-offload-model.c blas/preload/model.c
test_test_offload_model_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/blas
test_test_offload_model_LDADD = $(SUITE_LIBS)

if BUILD_SHARED
check_LTLIBRARIES += test/drop-in/libhost32.la test/drop-in/libhost64.la
test_drop_in_libhost32_la_SOURCES = test/drop-in/host.c test/drop-in/host.h
test_drop_in_libhost32_la_LDFLAGS = -module -avoid-version -rpath '$(libdir)'
test_drop_in_libhost64_la_SOURCES = $(test_drop_in_libhost32_la_SOURCES)
test_drop_in_libhost64_la_CPPFLAGS = $(AM_CPPFLAGS) -DWIDE
test_drop_in_libhost64_la_LDFLAGS = $(test_drop_in_libhost32_la_LDFLAGS)

SUITES += test/test-drop-in
test_test_drop_in_LDADD = blas/libclutil-preload.la $(STRICT_SUITE_LIBS) $(DL_LIBS) -lm
test_test_drop_in_LDFLAGS = -export-dynamic
EXTRA_test_test_drop_in_DEPENDENCIES = test/drop-in/libhost32.la test/drop-in/libhost64.la \
	blas/libclutil-blas.la
endif

endif
