# A suite is test/FOLDER/test-NAME.c, which includes "support/support.h" and defines
# test_suite. The folders mirror the source, and each lists its suites in its Makefile.am:
#
#   SUITES += test/FOLDER/test-NAME
#   test_FOLDER_test_NAME_LDADD = $(SUITE_LIBS)
#
# To run on the strict driver of driver/strict.h, link $(STRICT_SUITE_LIBS) instead.
# To reach the runtime's internals, link $(INTERNAL_SUITE_LIBS) instead, and add
#
#   test_FOLDER_test_NAME_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
#
# To count the runtime's work with support/growth.h, link $(COUNTED_SUITE_LIBS) instead.

AM_CPPFLAGS += $(CHECK_CFLAGS) -I$(srcdir)/test

SUITES =
check_PROGRAMS += $(SUITES)
TESTS += $(SUITES)

SUITE_LIBS = test/libsupport.la libclutil/libclutil.la $(OPENCL_LIBS)
STRICT_SUITE_LIBS = test/driver/libstrict.la $(SUITE_LIBS)
INTERNAL_SUITE_LIBS = test/libsupport.la libclutil/libruntime.la
COUNTED_SUITE_LIBS = test/libsupport.la test/libgrowth.la test/libcounted.a $(OPENCL_LIBS) -lm
INTERNAL_SUITE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/libclutil

TEST_CACHE = $(abs_builddir)/test/cache
AM_TESTS_ENVIRONMENT = \
	export CLUTIL_CACHE_DIR='$(TEST_CACHE)/clutil'; \
	export POCL_CACHE_DIR="$${POCL_CACHE_DIR:-$(TEST_CACHE)/pocl}";

clean-local:
	rm -rf '$(TEST_CACHE)'

# Tests that run again with the strict driver preloaded, and those that run under sanitizers.
STRICT_TESTS = test/commands/test-handles test/commands/test-commands test/commands/test-launch test/submission/test-order \
	test/commands/test-callbacks test/memory/test-budget
STRICT_TESTS += test/graph/test-graph test/commands/test-rows test/commands/test-reductions \
	test/memory/test-traffic test/commands/test-images
SANITIZED_TESTS = $(STRICT_TESTS) test/commands/test-interop test/graph/test-graph-plan test/submission/test-failure test/submission/test-aftermath \
	test/random/test-random-strict $(ALSO_SANITIZED)

# Tests that run on other implementations too. The rest use no device, test the strict
# driver's faults, or compile for minutes.
CORE_TESTS = $(STRICT_TESTS) $(SAMPLES) \
	test/blas/gemm/test-gemm test/blas/gemm/test-gemm-enqueue test/blas/gemm/test-matmul \
	test/commands/test-exit test/commands/test-interop test/commands/test-process test/commands/test-threads \
	test/device/test-open test/device/test-quirks test/device/test-signals \
	test/loop/test-arrays test/loop/test-loop \
	test/program/test-build test/program/test-cache test/program/test-programs test/program/test-signature \
	test/random/test-random test/schedule/test-placement \
	test/submission/test-failure test/submission/test-submission \
	test/tensor/test-tensor test/trace/test-trace

# Tests that the run on one device leaves to the run on two. They use no device, choose their own,
# take one at a time, or test arithmetic that is the same on any number.
ONCE_TESTS = test/base/test-bulk-copy test/base/test-byte-set \
	test/blas/backends/test-clblast test/blas/backends/test-packed test/blas/backends/test-tuning \
	test/blas/backends/test-accuracy test/blas/backends/test-residues \
	test/blas/gemm/test-gemm-loss test/blas/gemm/test-gemm-pipeline test/blas/gemm/test-gemm-plan \
	test/blas/gemm/test-gemm-rates test/blas/preload/test-offload-policy \
	test/graph/test-graph-growth test/loop/test-schedules test/memory/test-region-growth \
	test/schedule/test-partition test/submission/test-failure-growth test/submission/test-old-pocl \
	test/tools/test-npy test/trace/test-timeline

check-one-device:
	$(MAKE) $(AM_MAKEFLAGS) check \
		TESTS="$$(printf '%s\n' $(TESTS) | grep -vFx "$$(printf '%s\n' $(ONCE_TESTS))" | xargs)"

check-core:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(CORE_TESTS)'

check-strict:
	STRICT_DISCRETE=1 STRICT_DELAY_US=300 $(MAKE) $(AM_MAKEFLAGS) check TESTS='$(STRICT_TESTS)' \
		LOG_COMPILER='env LD_PRELOAD=$(abs_builddir)/test/driver/.libs/libstrict.so'

# ASan trips over the signal stack that PoCL's LLVM sets, and over its thread-local storage.
# Unlike `check`, this builds only what the suites link.
check-sanitized: $(BUILT_SOURCES)
	ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0 \
	RANDOM_LARGEST=1500000 LSAN_OPTIONS=suppressions='$(abs_srcdir)/test/support/leaks.supp' \
	TSAN_OPTIONS=atexit_sleep_ms=0:suppressions='$(abs_srcdir)/test/support/races.supp' \
		$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(SANITIZED_TESTS)' check_PROGRAMS='$(SANITIZED_TESTS)' \
		check_LTLIBRARIES=

# Enough for clang-tidy to read any of the project's files, but for the language's standard.
print-lint-flags:
	@echo $(DEFS) $(DEFAULT_INCLUDES) $(INTERNAL_SUITE_CPPFLAGS) $(blas_libgemm_la_CPPFLAGS) \
		-I$(srcdir)/tools '-DLIBDIR=""'

.PHONY: check-core check-kernels check-oclgrind check-one-device check-soak check-strict check-sanitized \
	print-lint-flags
EXTRA_DIST += test/support/leaks.supp test/support/races.supp \
	scripts/common.sh scripts/demo scripts/packages scripts/random-programs scripts/test

# The command, the drop-in and the installation. A script skips if it lacks an optional package.
SCRIPT_TESTS = test/tools/check.sh test/tools/files.sh test/tools/usage.sh \
	test/blas/preload/netlib.sh test/blas/preload/netlib-lapack.sh \
	test/blas/preload/numpy-debian.sh test/blas/preload/numpy-wheel.sh test/blas/preload/scalapack.sh
if BUILD_SHARED
TESTS += $(SCRIPT_TESTS)
endif
EXTRA_DIST += $(SCRIPT_TESTS) test/support/script.sh test/tools/files.py \
	test/blas/preload/numpy.sh test/blas/preload/products.py \
	test/install/installed.sh test/install/blas-user.c test/install/multiply.c \
	test/install/CMakeLists.txt test/install/meson.build

SANITIZED_TESTS += test/tools/test-npy test/base/test-byte-set test/memory/test-homes

installcheck-local:
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/test/install/installed.sh \
		'$(bindir)' '$(libdir)' '$(pkgconfigdir)' '$(mandir)'

if HAVE_CHECK

check_LTLIBRARIES += test/libsupport.la
test_libsupport_la_SOURCES = test/support/support.h test/support/main.c test/support/context.c \
	test/support/runtime.h test/support/runtime.c test/support/fp-modes.h test/support/fp-modes.c \
	test/support/twins.h test/support/twins.c
test_libsupport_la_LIBADD = $(CHECK_LIBS) -lm

# The runtime again, calling support/growth.c from every basic block. Built only when linked.
EXTRA_LIBRARIES = test/libcounted.a
test_libcounted_a_SOURCES = $(libclutil_libruntime_la_SOURCES)
test_libcounted_a_CPPFLAGS = $(libclutil_libruntime_la_CPPFLAGS)
test_libcounted_a_CFLAGS = $(LIBRARY_CFLAGS) -fsanitize-coverage=trace-pc
CLEANFILES += $(EXTRA_LIBRARIES)
check_LTLIBRARIES += test/libgrowth.la
test_libgrowth_la_SOURCES = test/support/growth.c test/support/growth.h

# Not among TESTS: these are slow, and need one run only.
EXTRA_PROGRAMS = test/kernels/offline test/oclgrind/kernels
test_kernels_offline_CPPFLAGS = $(TILE_SUITE_CPPFLAGS) -Ikernels
test_kernels_offline_LDADD = $(TILE_SUITE_LIBS)
test_oclgrind_kernels_CPPFLAGS = $(TILE_SUITE_CPPFLAGS) -Ikernels
test_oclgrind_kernels_LDADD = test/blas/lapack/libcases.la test/blas/level3/libcases.la \
	test/libproducts.la $(TILE_SUITE_LIBS)
$(test_kernels_offline_OBJECTS) $(test_oclgrind_kernels_OBJECTS): kernels/embedded.h
CLEANFILES += $(EXTRA_PROGRAMS)
EXTRA_DIST += test/oclgrind/run.sh test/abi-guard.sh scripts/abi scripts/layers

check-kernels: test/kernels/offline
	test/kernels/offline

check-oclgrind: test/oclgrind/kernels test/commands/test-commands test/blas/gemm/test-matmul
	$(srcdir)/test/oclgrind/run.sh

check-soak: bench/soak test/driver/libstrict.la
	$(AM_TESTS_ENVIRONMENT) STRICT_DISCRETE=1 \
		LD_PRELOAD=$(abs_builddir)/test/driver/.libs/libstrict.so bench/soak 5000 10 20 2000

TESTS += test/support/tally.sh
EXTRA_DIST += test/support/tally.sh

include test/base/Makefile.am
include test/blas/backends/Makefile.am
include test/blas/gemm/Makefile.am
include test/blas/lapack/Makefile.am
include test/blas/level3/Makefile.am
include test/blas/matrix/Makefile.am
include test/blas/preload/Makefile.am
include test/commands/Makefile.am
include test/cxx/Makefile.am
include test/device/Makefile.am
include test/driver/Makefile.am
include test/faults/Makefile.am
include test/graph/Makefile.am
include test/loop/Makefile.am
include test/memory/Makefile.am
include test/program/Makefile.am
include test/random/Makefile.am
include test/schedule/Makefile.am
include test/submission/Makefile.am
include test/tensor/Makefile.am
include test/tools/Makefile.am
include test/trace/Makefile.am

endif
