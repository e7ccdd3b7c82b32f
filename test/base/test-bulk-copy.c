/* The copy that large staged gets end with. */
#include "base/bulk-copy.h"
#include "support/support.h"

#include <string.h>

enum { LINE = 64, ROWS = 3, GAP = 5, WIDEST = 4100, ROOM = LINE + ROWS * (WIDEST + GAP) };

static const size_t widths[] = {1, 63, 1023, 1024, 1025, 4096, WIDEST};

START_TEST(rows_arrive_at_any_alignment_and_gaps_stay)
{
    const size_t width = widths[_i], pitch = width + GAP;
    static unsigned char from[ROOM], to[ROOM], expected[ROOM];
    for (size_t i = 0; i < ROOM; i++)
        from[i] = (unsigned char)(1 + i % 251);
    for (size_t start = 0; start < LINE; start++) {
        memset(to, 0, ROOM);
        memset(expected, 0, ROOM);
        for (size_t row = 0; row < ROWS; row++)
            memcpy(expected + start + row * pitch, from + 1 + row * width, width);
        clu_bulk_copy(to + start, pitch, from + 1, width, ROWS);
        ck_assert_msg(memcmp(to, expected, ROOM) == 0, "wrong from offset %zu", start);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bulk-copy");
    tcase_add_loop_test(test_case(suite, "rows"), rows_arrive_at_any_alignment_and_gaps_stay, 0,
                        (int)(sizeof widths / sizeof *widths));
    return suite;
}
