# A suite is test/test-NAME.c, which includes "support/support.h" and defines test_suite:
#
#   SUITES += test/test-NAME
#   test_test_NAME_LDADD = $(SUITE_LIBS)
#
# To run on the strict driver of driver/strict.h, link $(STRICT_SUITE_LIBS) instead.
# To reach the runtime's internals, link $(INTERNAL_SUITE_LIBS) instead, and add
#
#   test_test_NAME_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)

AM_CPPFLAGS += $(CHECK_CFLAGS)

SUITES =
check_PROGRAMS += $(SUITES)
TESTS += $(SUITES)

SUITE_LIBS = test/libsupport.la libclutil/libclutil.la $(OPENCL_LIBS)
STRICT_SUITE_LIBS = test/driver/libstrict.la $(SUITE_LIBS)
INTERNAL_SUITE_LIBS = test/libsupport.la libclutil/libruntime.la
INTERNAL_SUITE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/libclutil

TEST_CACHE = $(abs_builddir)/test/cache
AM_TESTS_ENVIRONMENT = \
	export CLUTIL_CACHE_DIR='$(TEST_CACHE)/clutil'; \
	export POCL_CACHE_DIR="$${POCL_CACHE_DIR:-$(TEST_CACHE)/pocl}";

clean-local:
	rm -rf '$(TEST_CACHE)'

# Tests that run again with the strict driver preloaded, and those that run under sanitizers.
STRICT_TESTS = test/test-handles test/test-commands test/test-launch test/test-order \
	test/test-callbacks test/test-budget
STRICT_TESTS += test/test-graph
SANITIZED_TESTS = $(STRICT_TESTS) test/test-graph-plan test/test-failure test/test-aftermath \
	test/test-random-strict

check-strict:
	STRICT_DISCRETE=1 STRICT_DELAY_US=300 $(MAKE) $(AM_MAKEFLAGS) check TESTS='$(STRICT_TESTS)' \
		LOG_COMPILER='env LD_PRELOAD=$(abs_builddir)/test/driver/.libs/libstrict.so'

# ASan trips over the signal stack that PoCL's LLVM sets, and over its thread-local storage.
check-sanitized:
	ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0 \
	RANDOM_LARGEST=1500000 LSAN_OPTIONS=suppressions='$(abs_srcdir)/test/support/leaks.supp' \
	TSAN_OPTIONS=atexit_sleep_ms=0:suppressions='$(abs_srcdir)/test/support/races.supp' \
		$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(SANITIZED_TESTS)' check_PROGRAMS='$(SANITIZED_TESTS)'

# Enough for clang-tidy to read any of the project's files.
print-lint-flags:
	@echo $(DEFS) $(DEFAULT_INCLUDES) $(INTERNAL_SUITE_CPPFLAGS) $(blas_libgemm_la_CPPFLAGS) \
		-I$(srcdir)/tools '-DLIBDIR=""' -std=c11

.PHONY: check-oclgrind check-soak check-strict check-sanitized print-lint-flags
EXTRA_DIST += test/support/leaks.supp test/support/races.supp \
	scripts/common.sh scripts/demo scripts/packages scripts/random-programs scripts/test

if HAVE_CHECK

check_LTLIBRARIES += test/libsupport.la
test_libsupport_la_SOURCES = test/support/support.h test/support/main.c test/support/context.c \
	test/support/runtime.h test/support/runtime.c
test_libsupport_la_LIBADD = $(CHECK_LIBS)

# Programs: sources, signatures and the disk cache.
check_LTLIBRARIES += test/libbuilds.la
test_libbuilds_la_SOURCES = test/support/builds.c test/support/builds.h
test_libbuilds_la_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
SUITES += test/test-build test/test-cache test/test-signature
test_test_build_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
test_test_build_LDADD = test/libbuilds.la $(INTERNAL_SUITE_LIBS)
test_test_cache_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
test_test_cache_LDADD = test/libbuilds.la $(INTERNAL_SUITE_LIBS)
test_test_signature_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
test_test_signature_LDADD = test/libbuilds.la $(INTERNAL_SUITE_LIBS)
SUITES += test/test-programs
test_test_programs_LDADD = $(STRICT_SUITE_LIBS)

# -rpath makes libtool build a shared library, though nothing installs it.
check_LTLIBRARIES += test/driver/libstrict.la
test_driver_libstrict_la_SOURCES = test/driver/strict.h test/driver/layer.h \
	test/driver/aliasing.c test/driver/command.c test/driver/control.c test/driver/create.c \
	test/driver/device.c test/driver/kernel.c test/driver/objects.c test/driver/queue.c \
	test/driver/build.c test/driver/transfer.c
test_driver_libstrict_la_LIBADD = $(OPENCL_LIBS) -ldl
test_driver_libstrict_la_LDFLAGS = -avoid-version -rpath '$(libdir)' \
	-Wl,--version-script=$(srcdir)/test/driver/exports.map
EXTRA_DIST += test/driver/exports.map

SUITES += test/test-strict
test_test_strict_LDADD = $(STRICT_SUITE_LIBS)

# gemm: the planner, host memory, buffers, blocked matrices and lost devices.
check_LTLIBRARIES += test/libproducts.la
test_libproducts_la_SOURCES = test/support/products.c test/support/products.h
PRODUCT_LIBS = test/libproducts.la blas/libclutil-blas.la
SUITES += test/test-gemm-plan test/test-gemm test/test-gemm-enqueue test/test-matrix \
	test/test-gemm-loss
test_test_gemm_plan_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/blas
test_test_gemm_plan_LDADD = blas/libgemm.la $(SUITE_LIBS)
test_test_gemm_LDADD = $(PRODUCT_LIBS) $(SUITE_LIBS)
test_test_gemm_enqueue_LDADD = $(PRODUCT_LIBS) $(SUITE_LIBS)
test_test_matrix_LDADD = $(PRODUCT_LIBS) $(SUITE_LIBS)
test_test_gemm_loss_LDADD = test/driver/libstrict.la $(PRODUCT_LIBS) $(SUITE_LIBS)
SUITES += test/test-gemm-pipeline
test_test_gemm_pipeline_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/blas
test_test_gemm_pipeline_LDADD = test/libproducts.la blas/libgemm.la $(STRICT_SUITE_LIBS)

# Tile kernels, the choice among them, and their accuracy.
TILE_SUITE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/blas
TILE_SUITE_LIBS = test/libtilecase.la blas/libgemm.la $(SUITE_LIBS) -lm
check_LTLIBRARIES += test/libtilecase.la
test_libtilecase_la_SOURCES = test/tile-case.c test/tile-case.h test/plain-recipe.h
test_libtilecase_la_CPPFLAGS = $(TILE_SUITE_CPPFLAGS)
SUITES += test/test-recipes test/test-clblast test/test-kernel-choice test/test-tuning
test_test_recipes_CPPFLAGS = $(TILE_SUITE_CPPFLAGS)
test_test_recipes_LDADD = $(TILE_SUITE_LIBS)
test_test_clblast_CPPFLAGS = $(TILE_SUITE_CPPFLAGS) $(CLBLAST_CFLAGS)
test_test_clblast_LDADD = $(TILE_SUITE_LIBS)
test_test_kernel_choice_CPPFLAGS = $(TILE_SUITE_CPPFLAGS)
test_test_kernel_choice_LDADD = test/driver/libstrict.la $(TILE_SUITE_LIBS)
test_test_tuning_CPPFLAGS = $(TILE_SUITE_CPPFLAGS)
test_test_tuning_LDADD = $(TILE_SUITE_LIBS)
SUITES += test/test-old-pocl
test_test_old_pocl_CPPFLAGS = $(TILE_SUITE_CPPFLAGS)
test_test_old_pocl_LDADD = test/driver/libstrict.la $(TILE_SUITE_LIBS)
SUITES += test/test-accuracy
test_test_accuracy_LDADD = bench/librounding.la blas/libclutil-blas.la $(SUITE_LIBS) -lm

# Loops.
SUITES += test/test-schedules test/test-loop test/test-arrays
test_test_schedules_LDADD = $(INTERNAL_SUITE_LIBS) -lm
test_test_schedules_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
test_test_loop_LDADD = $(SUITE_LIBS)
test_test_arrays_LDADD = $(STRICT_SUITE_LIBS)

# The runtime's core.
SUITES += test/test-handles test/test-commands test/test-launch test/test-order \
	test/test-callbacks test/test-budget test/test-process test/test-failure test/test-lifetime
test_test_handles_LDADD = $(SUITE_LIBS)
test_test_commands_LDADD = $(SUITE_LIBS)
test_test_launch_LDADD = $(SUITE_LIBS)
test_test_order_LDADD = $(SUITE_LIBS)
test_test_callbacks_LDADD = $(SUITE_LIBS)
test_test_budget_LDADD = $(SUITE_LIBS)
test_test_process_LDADD = $(SUITE_LIBS)
test_test_failure_LDADD = $(STRICT_SUITE_LIBS)
SUITES += test/test-aftermath
test_test_aftermath_LDADD = $(STRICT_SUITE_LIBS)
test_test_lifetime_LDADD = $(STRICT_SUITE_LIBS)
SUITES += test/test-submission
test_test_submission_LDADD = $(STRICT_SUITE_LIBS)

# The fault sweeps. The libraries' objects are linked in, so that --wrap reaches their allocations
# and threads, and not the driver's.
SUITES += test/test-faults
LIBRARY_OBJECTS = $(blas_libgemm_la_OBJECTS) $(libclutil_libruntime_la_OBJECTS)
test_test_faults_SOURCES = test/test-faults.c test/faults/host.c test/faults/host.h \
	test/faults/jobs.c test/faults/jobs.h
test_test_faults_LDADD = $(LIBRARY_OBJECTS) test/driver/libstrict.la test/libsupport.la \
	$(CLBLAST_LIBS) $(OPENCL_LIBS) -lm
test_test_faults_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc \
	-Wl,--wrap=strdup,--wrap=strndup,--wrap=realpath,--wrap=free \
	-Wl,--wrap=asprintf,--wrap=vasprintf,--wrap=__asprintf_chk,--wrap=__vasprintf_chk \
	-Wl,--wrap=pthread_create,--wrap=pthread_join

# Not among TESTS: these are slow, and need one run only.
EXTRA_PROGRAMS = test/oclgrind/kernels
test_oclgrind_kernels_CPPFLAGS = $(TILE_SUITE_CPPFLAGS) -Ikernels
test_oclgrind_kernels_LDADD = $(TILE_SUITE_LIBS)
$(test_oclgrind_kernels_OBJECTS): kernels/embedded.h
CLEANFILES += $(EXTRA_PROGRAMS)
EXTRA_DIST += test/oclgrind/run.sh test/abi-guard.sh scripts/abi

check-oclgrind: test/oclgrind/kernels test/test-commands test/test-matmul
	$(srcdir)/test/oclgrind/run.sh

check-soak: bench/soak test/driver/libstrict.la
	$(AM_TESTS_ENVIRONMENT) STRICT_DISCRETE=1 \
		LD_PRELOAD=$(abs_builddir)/test/driver/.libs/libstrict.so bench/soak 5000 10 20 2000

# Tensors and graphs.
check_LTLIBRARIES += test/libgraphs.la
test_libgraphs_la_SOURCES = test/support/graphs.c test/support/graphs.h
SUITES += test/test-tensor test/test-matmul test/test-graph test/test-graph-plan
test_test_tensor_LDADD = $(SUITE_LIBS)
test_test_matmul_LDADD = blas/libclutil-blas.la $(SUITE_LIBS)
test_test_graph_LDADD = test/libgraphs.la $(SUITE_LIBS)
test_test_graph_plan_LDADD = test/libgraphs.la $(STRICT_SUITE_LIBS)

SUITES += test/test-placement
test_test_placement_LDADD = blas/libclutil-blas.la $(SUITE_LIBS)

SUITES += test/test-cxx
test_test_cxx_SOURCES = test/test-cxx.cpp
test_test_cxx_CXXFLAGS = -std=c++17 -pedantic-errors -Wall -Wextra -Wconversion -Wshadow -Werror
test_test_cxx_LDADD = libclutil/libclutil.la

check_LTLIBRARIES += test/librandom.la
test_librandom_la_SOURCES = test/random/random.h test/random/world.h test/random/compute.c \
	test/random/gemms.c test/random/lifetime.c test/random/run.c test/random/transfers.c \
	test/random/world.c test/random/failures.c test/random/loops.c test/random/mix.c \
	test/random/mix.h test/random/replays.c
SUITES += test/test-random test/test-random-strict
test_test_random_LDADD = test/librandom.la $(SUITE_LIBS) blas/libclutil-blas.la
test_test_random_strict_LDADD = test/librandom.la $(STRICT_SUITE_LIBS) blas/libclutil-blas.la
SUITES += test/test-mutants
test_test_mutants_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
test_test_mutants_LDADD = test/librandom.la test/driver/libstrict.la $(INTERNAL_SUITE_LIBS)
test_test_mutants_LDFLAGS = -Wl,--wrap=clu_commit,--wrap=clu_search_conflicts \
	-Wl,--wrap=clu_settle_outcome

SUITES += test/test-bulk-copy
test_test_bulk_copy_LDADD = $(INTERNAL_SUITE_LIBS)
test_test_bulk_copy_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)

# Settings, devices and the trace.
SUITES += test/test-settings
test_test_settings_LDADD = $(INTERNAL_SUITE_LIBS)
test_test_settings_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
SUITES += test/test-selection
test_test_selection_LDADD = $(INTERNAL_SUITE_LIBS)
test_test_selection_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
SUITES += test/test-hardware
test_test_hardware_LDADD = $(INTERNAL_SUITE_LIBS)
test_test_hardware_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
SUITES += test/test-timeline
test_test_timeline_LDADD = $(INTERNAL_SUITE_LIBS)
test_test_timeline_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
SUITES += test/test-open
test_test_open_LDADD = $(SUITE_LIBS)
SUITES += test/test-trace
test_test_trace_LDADD = $(SUITE_LIBS)

endif

include test/drop-in/Makefile.am
