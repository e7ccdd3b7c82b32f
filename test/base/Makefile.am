SUITES += test/base/test-bulk-copy
test_base_test_bulk_copy_LDADD = $(INTERNAL_SUITE_LIBS)
test_base_test_bulk_copy_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)

SUITES += test/base/test-settings
test_base_test_settings_LDADD = $(INTERNAL_SUITE_LIBS)
test_base_test_settings_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)

SUITES += test/base/test-byte-set
test_base_test_byte_set_LDADD = $(INTERNAL_SUITE_LIBS)
test_base_test_byte_set_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
