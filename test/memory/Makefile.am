SUITES += test/memory/test-budget
test_memory_test_budget_LDADD = $(SUITE_LIBS)

SUITES += test/memory/test-lifetime
test_memory_test_lifetime_LDADD = $(STRICT_SUITE_LIBS)
