SUITES += test/tools/test-npy
test_tools_test_npy_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tools
test_tools_test_npy_LDADD = tools/libparts.la $(SUITE_LIBS)
