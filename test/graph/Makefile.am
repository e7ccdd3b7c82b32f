check_LTLIBRARIES += test/libgraphs.la
test_libgraphs_la_SOURCES = test/support/graphs.c test/support/graphs.h

SUITES += test/graph/test-graph
test_graph_test_graph_LDADD = test/libgraphs.la $(SUITE_LIBS)

SUITES += test/graph/test-graph-plan
test_graph_test_graph_plan_LDADD = test/libgraphs.la $(STRICT_SUITE_LIBS)

SUITES += test/graph/test-graph-growth
test_graph_test_graph_growth_LDADD = test/libgraphs.la $(COUNTED_SUITE_LIBS)
