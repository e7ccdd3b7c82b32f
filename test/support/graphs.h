/* Helpers for the suites of graphs. All work on one graph, with placeholders of INTS ints. */
#ifndef TEST_GRAPHS_H
#define TEST_GRAPHS_H

#include "runtime.h"

extern clutil_graph *graph;
extern clutil_queue *recorder; /* leaves the choice of device to the graph */

/* Makes both anew, on `test_context`. */
void new_graph(void);
/* A case whose tests start with a context and a graph. */
TCase *test_case_with_graph(Suite *suite, const char *name);

clutil_buffer *input(const char *name);
clutil_buffer *output(const char *name);
clutil_buffer *temporary(void);

/* Binds a new buffer full of the value to the name, and returns it. */
clutil_buffer *bind_new(const char *name, int value);

/* What clutil_graph_write writes. It lasts until the next call. */
const char *drawing(void);

#endif
