#include "graphs.h"

#include <stdio.h>

clutil_graph *graph;
clutil_queue *recorder;

void new_graph(void)
{
    graph = clutil_graph_create(test_context);
    recorder = clutil_graph_queue(graph);
    ASSERT_HANDLE(recorder);
}

TCase *test_case_with_graph(Suite *suite, const char *name)
{
    TCase *tests = test_case_with_context(suite, name);
    tcase_add_checked_fixture(tests, new_graph, NULL);
    return tests;
}

clutil_buffer *input(const char *name)
{
    return clutil_graph_input(graph, name, CLUTIL_INT32, CLUTIL_SHAPE(INTS));
}

clutil_buffer *output(const char *name)
{
    return clutil_graph_output(graph, name, CLUTIL_INT32, CLUTIL_SHAPE(INTS));
}

clutil_buffer *temporary(void)
{
    return clutil_graph_temporary(graph, CLUTIL_INT32, CLUTIL_SHAPE(INTS));
}

clutil_buffer *bind_new(const char *name, int value)
{
    clutil_buffer *buffer = buffer_of(value);
    ASSERT_OK(clutil_graph_bind(graph, name, buffer));
    return buffer;
}

const char *drawing(void)
{
    static char text[1 << 16];
    char path[512];
    snprintf(path, sizeof path, "%s/graph.dot", test_scratch_dir());
    ASSERT_OK(clutil_graph_write(graph, path));
    FILE *file = fopen(path, "r");
    ck_assert_ptr_nonnull(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}
