check_LTLIBRARIES += test/librandom.la
test_librandom_la_SOURCES = test/random/random.h test/random/world.h test/random/compute.c \
	test/random/gemms.c test/random/lifetime.c test/random/run.c test/random/transfers.c \
	test/random/world.c test/random/failures.c test/random/loops.c test/random/mix.c \
	test/random/mix.h test/random/replays.c test/random/waits.c test/random/rows.c \
	test/random/homes.c test/random/images.c test/random/cl-mems.c

SUITES += test/random/test-random
test_random_test_random_LDADD = test/librandom.la $(SUITE_LIBS) blas/libclutil-blas.la

SUITES += test/random/test-random-strict
test_random_test_random_strict_LDADD = test/librandom.la $(STRICT_SUITE_LIBS) blas/libclutil-blas.la

SUITES += test/random/test-mutants
test_random_test_mutants_CPPFLAGS = $(INTERNAL_SUITE_CPPFLAGS)
test_random_test_mutants_LDADD = test/librandom.la test/driver/libstrict.la $(INTERNAL_SUITE_LIBS)
test_random_test_mutants_LDFLAGS = -Wl,--wrap=clu_commit,--wrap=clu_search_conflicts \
	-Wl,--wrap=clu_settle_outcome,--wrap=clu_lower,--wrap=clu_combination_create \
	-Wl,--wrap=clu_launch_create,--wrap=clu_mark_written,--wrap=clu_write_back_all
