/* CLUTIL_REDUCE and CLUTIL_REDUCE_WITH. Each device gets one work-item, so none needs atomics. */
#include "support/twins.h"

#include <limits.h>
#include <math.h>

enum { TYPES = 12, INTEGER_TYPES = 9, ELEMENTS = 8, SIZE = ELEMENTS * 8, ASSIGN = -1 };

static const char source[] =
    "#ifdef cl_khr_fp64\n"
    "typedef double real;\n"
    "#else\n"
    "typedef float real;\n"
    "#endif\n"
    "#define NUMBER(x, T, others) for (int e = 0; x && e < 8; e++) {                    \\\n"
    "    const T a = x[e], b = (T)values[(first + get_global_id(0)) * 8 + e];           \\\n"
    "    switch (op) {                                                                  \\\n"
    "    case 0: x[e] = a + b; break;     case 1: x[e] = a * b; break;                  \\\n"
    "    case 2: x[e] = min(a, b); break; case 3: x[e] = max(a, b); break;              \\\n"
    "    others default: x[e] = b; } }\n"
    "#define INTEGER(x, T) NUMBER(x, T, case 4: x[e] = a & b; break;                    \\\n"
    "    case 5: x[e] = a | b; break; case 6: x[e] = a ^ b; break;)\n"
    "kernel void all_types(global char *c, global uchar *uc, global short *s, global ushort *us,\n"
    "    global int *i, global uint *ui, global long *l, global ulong *ul, global short4 *s4,\n"
    "    global float *f, global real *r, global float2 *f2, constant short *values, int first,\n"
    "    int op)\n"
    "{\n"
    "    INTEGER(c, char) INTEGER(uc, uchar) INTEGER(s, short) INTEGER(us, ushort)\n"
    "    INTEGER(i, int) INTEGER(ui, uint) INTEGER(l, long) INTEGER(ul, ulong)\n"
    "    INTEGER(s4, short4) NUMBER(f, float, ) NUMBER(r, real, ) NUMBER(f2, float2, )\n"
    "}\n"
    "typedef struct { int least, where, count; } best;\n"
    "kernel void find(global best *found, global const int *values)\n"
    "{\n"
    "    const int i = get_global_id(0);\n"
    "    if (values[i] < found->least) found->least = values[i], found->where = i;\n"
    "    found->count++;\n"
    "}\n"
    "kernel void least(global float *found, global const float *values)\n"
    "{ *found = fmin(*found, values[get_global_id(0)]); }\n";

/* The old contents, and what each work-item brings. */
static const int16_t values[3][ELEMENTS] = {
    {1, -7, 30, 0, -3, 100, 5, -1}, {2, 9, -20, 0, -4, 101, -5, -1}, {3, -8, 11, 0, -2, 102, 6, 7}};

static clutil_status reduce(clutil_kernel *kernel, clutil_buffer *const *buffers, int first,
                            size_t items, int op)
{
    clutil_arg args[TYPES + 3] = {[TYPES] = CLUTIL_ARG(buffer_from(values, sizeof values)),
                                  CLUTIL_ARG(first),
                                  CLUTIL_ARG(op)};
    for (size_t i = 0; i < TYPES; i++)
        args[i] = i >= INTEGER_TYPES && op >= CLUTIL_AND ? CLUTIL_NO_BUFFER
                  : items > 1 ? CLUTIL_REDUCE(buffers[i], (clutil_operator)op)
                              : CLUTIL_ARG(buffers[i]);
    return clutil_launch_args(test_queue, kernel, clutil_grid_1d(items, 1), args, TYPES + 3);
}

START_TEST(every_operator_and_type_gives_what_one_device_would)
{
    clutil_kernel *kernel = kernel_from(source, "all_types");
    clutil_buffer *shared[TYPES], *serial[TYPES];
    for (size_t i = 0; i < TYPES; i++) {
        shared[i] = clutil_buffer_create(test_context, SIZE);
        serial[i] = clutil_buffer_create(test_context, SIZE);
    }
    for (int row = 0; row < 3; row++)
        ASSERT_OK(reduce(kernel, serial, row, 1, row ? _i : ASSIGN));
    ASSERT_OK(reduce(kernel, shared, 0, 1, ASSIGN));
    take_activity();
    ASSERT_OK(reduce(kernel, shared, 1, 2, _i));
    ck_assert_uint_eq(take_activity().computed, BOTH);

    for (size_t i = 0; i < TYPES; i++) {
        uint8_t found[SIZE], right[SIZE];
        read_buffer(shared[i], found);
        read_buffer(serial[i], right);
        ck_assert_msg(memcmp(found, right, SIZE) == 0, "parameter %zu differs", i + 1);
    }
}
END_TEST

START_TEST(a_number_beats_nan_as_in_fmin)
{
    static const float cases[][4] = {/* old contents, two values, result */
                                     {NAN, NAN, 2, 2},
                                     {NAN, 2, NAN, 2},
                                     {1, NAN, NAN, 1},
                                     {NAN, NAN, NAN, NAN}};
    const float *const given = cases[_i];
    clutil_buffer *least = buffer_from(given, sizeof(float));
    ASSERT_OK(clutil_launch(test_queue, kernel_from(source, "least"), clutil_grid_1d(2, 1),
                            CLUTIL_REDUCE(least, CLUTIL_MIN),
                            buffer_from(given + 1, 2 * sizeof(float))));
    float found = 0;
    read_buffer(least, &found);
    ck_assert(isnan(given[3]) ? isnan(found) : found == given[3]);
}
END_TEST

struct best {
    int least, where, count;
};

static const struct best none = {INT_MAX, -1, 0};

static void keep_better(void *into, const void *from)
{
    struct best *const a = into;
    const struct best *const b = from;
    const int count = a->count + b->count;
    *a = b->least < a->least ? *b : *a;
    a->count = count;
}

#define FIND(queue, ...)                                                                           \
    clutil_launch(queue, find, clutil_grid_1d(2, 1), __VA_ARGS__, CLUTIL_ROWS(in, sizeof(int), 0))

START_TEST(a_struct_is_combined_in_the_order_of_its_ids)
{
    static const int cases[][4] = {/* two values, the least and its place */
                                   {5, 4, 4, 1},
                                   {4, 5, 4, 0},
                                   {4, 4, 4, 0},
                                   {9, 8, 7, 77}};
    clutil_kernel *find = kernel_from(source, "find");
    struct best best = {7, 77, 10}, identity = none;
    clutil_buffer *in = buffer_from(cases[_i], 2 * sizeof(int));
    clutil_buffer *found = buffer_from(&best, sizeof best);
    clutil_graph *graph = clutil_graph_create(test_context);
    ASSERT_OK(FIND(clutil_graph_queue(graph), CLUTIL_REDUCE_WITH(found, keep_better, identity)));
    memset(&identity, 0, sizeof identity); /* the graph has its own copy */
    ASSERT_OK(clutil_graph_run(graph));
    ck_assert_uint_eq(take_activity().computed, BOTH);
    read_buffer(found, &best);
    ck_assert_int_eq(best.least, cases[_i][2]);
    ck_assert_int_eq(best.where, cases[_i][3]);
    ck_assert_int_eq(best.count, 12);
}
END_TEST

#define REFUSED(call, words) ASSERT_FAILS(call, CLUTIL_ERROR_ARGUMENT, words)
#define LEAST(...) clutil_launch(test_queue, least, clutil_grid_1d(2, 1), __VA_ARGS__)

START_TEST(a_reduction_that_cannot_be_right_is_refused)
{
    clutil_kernel *find = kernel_from(source, "find"), *least = kernel_from(source, "least");
    clutil_buffer *x = clutil_buffer_create(test_context, sizeof none), *in = buffer_of(1);
    REFUSED(FIND(test_queue, CLUTIL_REDUCE(x, CLUTIL_MIN)), "a struct has no operator");
    REFUSED(FIND(test_queue, CLUTIL_REDUCE_WITH(x, NULL, none)), "combiner");
    REFUSED(FIND(test_queue, CLUTIL_REDUCE_WITH(x, keep_better, none.count)), "another size");
    REFUSED(FIND(test_queue, CLUTIL_REDUCE_WITH(CLUTIL_PART(x, 0, 8), keep_better, none)),
            "not whole elements");
    REFUSED(LEAST(CLUTIL_REDUCE(x, CLUTIL_XOR), in), "for integers");
    REFUSED(LEAST(CLUTIL_REDUCE(x, (clutil_operator)7), in), "no clutil_operator");
    REFUSED(LEAST(CLUTIL_OVERWRITE(CLUTIL_REDUCE(x, CLUTIL_MIN)), in), "keeps the old contents");
    REFUSED(LEAST(x, CLUTIL_REDUCE(in, CLUTIL_MIN)), "it is const");
    REFUSED(LEAST(CLUTIL_REDUCE(x, CLUTIL_MIN), x), "would race");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("reductions");
    TCase *tests = test_case_with_twins(suite, "twins");
    tcase_add_loop_test(tests, every_operator_and_type_gives_what_one_device_would, CLUTIL_SUM,
                        CLUTIL_XOR + 1);
    tcase_add_loop_test(tests, a_number_beats_nan_as_in_fmin, 0, 4);
    tcase_add_loop_test(tests, a_struct_is_combined_in_the_order_of_its_ids, 0, 4);
    tcase_add_test(tests, a_reduction_that_cannot_be_right_is_refused);
    return suite;
}
