SUITES += test/device/test-selection
test_device_test_selection_LDADD = $(INTERNAL_SUITE_LIBS)
test_device_test_selection_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)

SUITES += test/device/test-hardware
test_device_test_hardware_LDADD = $(INTERNAL_SUITE_LIBS)
test_device_test_hardware_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)

SUITES += test/device/test-quirks
test_device_test_quirks_LDADD = $(STRICT_SUITE_LIBS)

SUITES += test/device/test-open
test_device_test_open_LDADD = $(SUITE_LIBS)

SUITES += test/device/test-signals
test_device_test_signals_LDADD = $(SUITE_LIBS)
