/* Sets of bytes, against an array with a mark for each byte. */
#include "base/byte-set.h"
#include "support/support.h"

#include <stdlib.h>

enum { SIZE = 600, STEPS = 60, PROGRAMS = 400, ABSENT = 0, MARKS = 4, UNVISITED = 0xff };

/* Mark 1 is a byte without a cause. */
static struct clu_cause *causes[MARKS];
static unsigned short seed[3];

static size_t draw(size_t bound)
{
    return (size_t)nrand48(seed) % bound;
}

/* Mostly of a few pitches, so that like ones meet, and ones that divide each other. */
static clutil_region draw_region(void)
{
    const size_t pitch = draw(4) ? (size_t)8 << draw(3) : 2 + draw(70);
    const size_t width = 1 + draw(pitch), offset = draw(SIZE - width + 1);
    return clu_region_tidy((clutil_region){offset, width, draw(4) ? pitch : width,
                                           1 + draw((SIZE - offset - width) / pitch + 1)});
}

#define EACH_BYTE(at, region)                                                                      \
    for (size_t i_ = 0, at = (region)->offset; /* NOLINT(bugprone-macro-parentheses) */            \
         i_ < clu_region_bytes(region);                                                            \
         i_++, (at) = (region)->offset + i_ / (region)->width * (region)->pitch +                  \
                      i_ % (region)->width)

struct painting {
    uint8_t marks[SIZE];
    bool inside;
};

static bool paint(const clutil_region *part, struct clu_cause *cause, void *user)
{
    struct painting *const painting = user;
    uint8_t mark = painting->inside;
    while (mark && causes[mark] != cause)
        mark++;
    EACH_BYTE (at, part) {
        if (at >= SIZE || painting->marks[at] != UNVISITED)
            return false;
        painting->marks[at] = mark;
    }
    return part->width > 0 && part->rows > 0 && (part->rows == 1 || part->pitch > part->width);
}

/* The two walks must visit each byte of the region once between them, in tidy parts. */
static bool agrees(const struct clu_byte_set *set, const uint8_t *model, clutil_region region)
{
    struct painting painting = {.inside = true};
    uint8_t right[SIZE];
    memset(painting.marks, UNVISITED, SIZE);
    memset(right, UNVISITED, SIZE);
    size_t present = 0;
    EACH_BYTE (at, &region)
        present += (right[at] = model[at]) != ABSENT;
    const bool walked = clu_set_walk(set, &region, true, paint, &painting);
    painting.inside = false;
    return walked && clu_set_walk(set, &region, false, paint, &painting) &&
           memcmp(painting.marks, right, SIZE) == 0 &&
           clu_set_meets(set, &region) == (present > 0) &&
           clu_set_covers(set, &region) == (present == clu_region_bytes(&region));
}

/* A few changes in one journal, which is undone now and then. */
static bool change(struct clu_byte_set *set, uint8_t *model)
{
    struct clu_journal journal = {0};
    const bool keep = draw(4);
    for (size_t left = 1 + draw(3); left > 0; left--) {
        const clutil_region region = draw_region();
        const uint8_t mark = draw(2) ? ABSENT : (uint8_t)(1 + draw(MARKS - 1));
        if (!(mark ? clu_set_add(set, &region, causes[mark], &journal)
                   : clu_set_remove(set, &region, &journal)))
            return false;
        EACH_BYTE (at, &region)
            model[at] = keep ? mark : model[at];
    }
    return clu_journal_end(&journal, keep) == keep;
}

START_TEST(a_set_equals_its_model)
{
    for (size_t mark = 2; mark < MARKS; mark++) {
        clutil_fail(CLUTIL_ERROR_USER, "mark %zu", mark);
        causes[mark] = clu_cause_capture("a test", NULL);
    }
    for (size_t program = 0; program < PROGRAMS; program++) {
        struct clu_byte_set set = {0};
        uint8_t model[SIZE] = {0};
        for (size_t step = 0; step < STEPS; step++)
            if (!change(&set, model) || !agrees(&set, model, clu_row(0, SIZE)) ||
                !agrees(&set, model, draw_region()))
                ck_abort_msg("program %zu goes wrong at step %zu", program, step);
        clu_set_clear(&set);
    }
    for (size_t mark = 2; mark < MARKS; mark++) {
        ck_assert_uint_eq(causes[mark]->references, 1);
        clu_cause_release(causes[mark]);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("byte-set");
    tcase_add_test(test_case(suite, "model"), a_set_equals_its_model);
    return suite;
}
