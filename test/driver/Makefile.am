# -rpath makes libtool build a shared library, though nothing installs it.
check_LTLIBRARIES += test/driver/libstrict.la
test_driver_libstrict_la_SOURCES = test/driver/strict.h test/driver/layer.h \
	test/driver/aliasing.c test/driver/command.c test/driver/control.c test/driver/create.c \
	test/driver/device.c test/driver/kernel.c test/driver/objects.c test/driver/queue.c \
	test/driver/build.c test/driver/transfer.c test/driver/pinned.c
test_driver_libstrict_la_LIBADD = $(OPENCL_LIBS) -ldl
test_driver_libstrict_la_LDFLAGS = -avoid-version -rpath '$(libdir)' \
	-Wl,--version-script=$(srcdir)/test/driver/exports.map
EXTRA_DIST += test/driver/exports.map

SUITES += test/driver/test-strict
test_driver_test_strict_LDADD = $(STRICT_SUITE_LIBS)
