/* A region costs the same however many rows it has, and many regions cost in proportion. */
#include "support/growth.h"
#include "support/runtime.h"

#include <stdlib.h>

enum { ROWS = 20000, PITCH = 32, TILES = 1000, TILE = 16, TILES_IN_A_ROW = 100 };

static clutil_buffer *begin(size_t bytes)
{
    test_context = clutil_open("0,0");
    ASSERT_HANDLE(kernel_named("add"));
    clutil_buffer *buffer = clutil_buffer_create(test_context, bytes);
    end_phase(NULL);
    return buffer;
}

/* Check writes to a pipe at every assertion, which would cost more than a launch does. */
static void touch(size_t device, clutil_buffer *buffer, clutil_region region)
{
    if (clutil_launch(queue_of(device, 0), kernel_named("add"), clutil_grid_1d(GROUP, GROUP),
                      CLUTIL_REGION(buffer, region), 0, 0) != CLUTIL_OK)
        ck_abort_msg("%s", clutil_last_error());
}

/* Waits poll, so they are left out. */
static void end_issuing(const char *name)
{
    end_phase(name);
    ASSERT_OK(clutil_finish(test_context));
    end_phase(NULL);
}

static void get_and_close(clutil_buffer *buffer, void *host)
{
    ASSERT_OK(clutil_get(queue_of(0, 0), buffer, 0, clutil_buffer_size(buffer), host));
    end_issuing("getting it all");
    ASSERT_OK(clutil_close(test_context));
    free(host);
}

static void strided_put(size_t rows, const void *unused)
{
    (void)unused;
    void *host = calloc(rows, 16);
    clutil_buffer *buffer = begin(rows * 16);
    ASSERT_OK(clutil_put_rect(queue_of(0, 0), buffer, (clutil_region){0, 12, 16, rows}, host, 12));
    end_issuing("the put");
    touch(1, buffer, clutil_range(0, rows * 16));
    end_issuing("using it all elsewhere");
    get_and_close(buffer, host);
}

static void column_split(size_t rows, const void *unused)
{
    (void)unused;
    clutil_buffer *buffer = begin(rows * PITCH);
    for (size_t cut = PITCH / 2; cut < PITCH; cut += PITCH / 4) {
        touch(0, buffer, (clutil_region){0, cut, PITCH, rows});
        touch(1, buffer, (clutil_region){cut, PITCH - cut, PITCH, rows});
        end_issuing("a split");
    }
    get_and_close(buffer, malloc(rows * PITCH));
}

static void tiles(size_t count, const void *unused)
{
    (void)unused;
    const size_t pitch = (size_t)TILES_IN_A_ROW * TILE, bytes = count * TILE * TILE;
    clutil_buffer *buffer = begin(bytes);
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < count; i++) {
            const size_t row = i / TILES_IN_A_ROW, column = i % TILES_IN_A_ROW;
            touch(row + column + round, buffer,
                  (clutil_region){row * TILE * pitch + column * TILE, TILE, pitch, TILE});
        }
        end_issuing(round ? "dealing them the other way" : "dealing them");
    }
    get_and_close(buffer, malloc(bytes));
}

START_TEST(a_strided_put_costs_the_same_at_any_length)
{
    assert_constant("a strided put", strided_put, NULL, ROWS);
}
END_TEST

START_TEST(a_column_split_costs_the_same_at_any_height)
{
    assert_constant("a column split", column_split, NULL, ROWS);
}
END_TEST

START_TEST(tiles_cost_in_proportion_to_their_number)
{
    assert_linear("tiles", tiles, NULL, TILES);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("region-growth");
    TCase *tests = test_case(suite, "growth");
    tcase_add_test(tests, a_strided_put_costs_the_same_at_any_length);
    tcase_add_test(tests, a_column_split_costs_the_same_at_any_height);
    tcase_add_test(tests, tiles_cost_in_proportion_to_their_number);
    return suite;
}
