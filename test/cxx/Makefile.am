# One file, as each that includes <clutil.hpp> takes seconds to compile and to lint.
SUITES += test/cxx/test-hpp
test_cxx_test_hpp_SOURCES = test/cxx/test-hpp.cpp
test_cxx_test_hpp_LDADD = $(STRICT_SUITE_LIBS)

TESTS += test/cxx/misuse.sh
AM_TESTS_ENVIRONMENT += export CXX_COMMAND='$(CXX) -std=c++17 $(OPENCL_CFLAGS)';
EXTRA_DIST += test/cxx/misuse.sh
