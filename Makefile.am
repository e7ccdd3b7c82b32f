ACLOCAL_AMFLAGS = -I m4

# Everything but the runtime sees only the public headers.
AM_CPPFLAGS = -include config.h -I$(srcdir)/libclutil/include -I$(srcdir)/blas/include \
	$(OPENCL_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
AM_CXXFLAGS = -std=c++17 -pthread $(WARNINGS) -Wpedantic -Wold-style-cast -Wsign-conversion -Wformat=2

# With -fexceptions, cleanups run when a callback throws or a thread is cancelled.
LIBRARY_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fexceptions
# The libraries have threads and exit handlers, so dlclose must leave them loaded.
LIBRARY_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined -pthread -Wl,-z,nodelete

lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
include_HEADERS =
pkgconfig_DATA =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE README.md abi docs

cmakedir = $(libdir)/cmake/clutil
cmake_DATA = cmake/clutil-config.cmake cmake/clutil-config-version.cmake

include libclutil/Makefile.am
include kernels/Makefile.am
include blas/Makefile.am
include tools/Makefile.am
include python/Makefile.am
include samples/Makefile.am
include bench/Makefile.am
include test/Makefile.am
