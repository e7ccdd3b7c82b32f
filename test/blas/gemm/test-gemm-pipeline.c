/* The pipeline on plans that the planner makes only for large matrices on fast devices. */
#include "driver/strict.h"
#include "support/products.h"

#include "pipeline.h"

enum { TILE = 16, STEP = 8, STEPS = 3 };

static const struct layout {
    size_t parts, homes, strips, opening[2];
} layouts[] = {
    {1, 1, 1, {4, 4}}, {1, 1, 1, {2, 3}}, {1, 3, 2, {2, 2}}, {2, 1, 1, {3, 3}}, {3, 1, 1, {1, 2}},
};

/* 4 x 6 tiles, with a ragged edge on every side. */
static struct clb_plan plan_for(const struct layout *layout, const struct clb_problem *problem)
{
    return (struct clb_plan){.extent = {problem->m, problem->n},
                             .tile = {TILE, TILE},
                             .tiles = {4, 6},
                             .k = problem->k,
                             .part_depth = (size_t)STEP * STEPS,
                             .parts = layout->parts,
                             .step_depth = STEP,
                             .jobs = layout->parts * 4 * 6,
                             .devices = layout->parts * layout->homes,
                             .strips = layout->strips,
                             .band = 4,
                             .shells = true,
                             .opening = {layout->opening[0], layout->opening[1]},
                             .queues = 2,
                             .slots = layout->opening[0] * layout->opening[1] + 1,
                             .cached = {5, 3}}; /* so few that tiles are replaced while in use */
}

START_TEST(openings_and_unequal_strips_give_the_product)
{
    const struct layout *const layout = &layouts[_i / 2];
    strict_delay((uint64_t)_i, 100);
    clutil_context *const context = product_context("0,0,0", NULL);
    struct product *const product = product_create((struct product_case){
        .m = 61, .n = 90, .k = layout->parts * STEP * STEPS - 3, .alpha = {2}, .beta = {_i % 2}});
    struct clb_problem problem;
    ASSERT_OK(clb_problem_read(&problem, &product->problem, &(struct clb_names){"test", "a", "m"}));
    problem.operands[CLB_SIDE_A].matrix.data = (char *)product->problem.a;
    problem.operands[CLB_SIDE_B].matrix.data = (char *)product->problem.b;
    problem.c.data = product->problem.c;

    struct clb_crew crew;
    struct clb_plan plan;
    ASSERT_OK(clb_crew_init(&crew, context, &problem));
    ck_assert(clb_crew_plan(&crew, &problem, &plan)); /* for its kernels */
    plan = plan_for(layout, &problem);
    crew.chosen_count = plan.devices;
    size_t parts_done[4 * 6] = {0};
    struct clb_outcome outcome = {.parts_done = parts_done};
    ASSERT_OK(clb_pipeline_run(&crew, &problem, &plan, &(clutil_gemm_options){0}, &outcome));
    ck_assert_uint_eq(outcome.jobs_done, plan.jobs);
    product_check(product);
    clb_crew_destroy(&crew);
    ASSERT_OK(clutil_close(context));
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("gemm-pipeline");
    tcase_add_loop_test(test_case(suite, "plans"), openings_and_unequal_strips_give_the_product, 0,
                        2 * sizeof layouts / sizeof *layouts);
    return suite;
}
