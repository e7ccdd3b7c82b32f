check_LTLIBRARIES += test/libbuilds.la
test_libbuilds_la_SOURCES = test/support/builds.c test/support/builds.h
test_libbuilds_la_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)

SUITES += test/program/test-build
test_program_test_build_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
test_program_test_build_LDADD = test/libbuilds.la $(INTERNAL_SUITE_LIBS)

SUITES += test/program/test-cache
test_program_test_cache_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
test_program_test_cache_LDADD = test/libbuilds.la $(INTERNAL_SUITE_LIBS)

SUITES += test/program/test-signature
test_program_test_signature_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
test_program_test_signature_LDADD = test/libbuilds.la $(INTERNAL_SUITE_LIBS)

SUITES += test/program/test-programs
test_program_test_programs_LDADD = $(STRICT_SUITE_LIBS)
