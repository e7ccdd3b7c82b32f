SUITES += test/memory/test-budget
test_memory_test_budget_LDADD = $(SUITE_LIBS)

SUITES += test/memory/test-lifetime
test_memory_test_lifetime_LDADD = $(STRICT_SUITE_LIBS)

SUITES += test/memory/test-homes
test_memory_test_homes_LDADD = $(STRICT_SUITE_LIBS)

SUITES += test/memory/test-traffic
test_memory_test_traffic_LDADD = $(SUITE_LIBS)

SUITES += test/memory/test-region-growth
test_memory_test_region_growth_LDADD = $(COUNTED_SUITE_LIBS)
