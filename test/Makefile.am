# A suite is test/test-NAME.c, which includes "support/support.h" and defines test_suite:
#
#   SUITES += test/test-NAME
#   test_test_NAME_LDADD = $(SUITE_LIBS)
#
# To reach the runtime's internals, link $(INTERNAL_SUITE_LIBS) instead, and add
#
#   test_test_NAME_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)

AM_CPPFLAGS += $(CHECK_CFLAGS)

SUITES =
check_PROGRAMS += $(SUITES)
TESTS += $(SUITES)

SUITE_LIBS = test/libsupport.la libclutil/libclutil.la $(OPENCL_LIBS)
INTERNAL_SUITE_LIBS = test/libsupport.la libclutil/libruntime.la
INTERNAL_SUITE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/libclutil

TEST_CACHE = $(abs_builddir)/test/cache
AM_TESTS_ENVIRONMENT = \
	export CLUTIL_CACHE_DIR='$(TEST_CACHE)/clutil'; \
	export POCL_CACHE_DIR="$${POCL_CACHE_DIR:-$(TEST_CACHE)/pocl}";

clean-local:
	rm -rf '$(TEST_CACHE)'

if HAVE_CHECK

check_LTLIBRARIES += test/libsupport.la
test_libsupport_la_SOURCES = test/support/support.h test/support/main.c test/support/context.c
test_libsupport_la_LIBADD = $(CHECK_LIBS)

endif
