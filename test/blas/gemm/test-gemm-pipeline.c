/* The pipeline on plans that the planner makes only for large matrices on fast devices. */
#include "driver/strict.h"
#include "support/products.h"

#include "gemm/arguments.h"
#include "gemm/pipeline.h"

enum { TILE = 16, K_BLOCK = 8, K_BLOCKS = 3 };

static const struct layout {
    size_t slices, partitions, strips, prologue[2];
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
                             .slice_depth = (size_t)K_BLOCK * K_BLOCKS,
                             .slices = layout->slices,
                             .kc = K_BLOCK,
                             .jobs = layout->slices * 4 * 6,
                             .devices = layout->slices * layout->partitions,
                             .strips = layout->strips,
                             .band = 4,
                             .by_squares = true,
                             .prologue = {layout->prologue[0], layout->prologue[1]},
                             .queues = 2,
                             .slots = layout->prologue[0] * layout->prologue[1] + 1,
                             .cached = {5, 3}}; /* so few that tiles are replaced while in use */
}

START_TEST(prologues_and_unequal_strips_give_the_product)
{
    const struct layout *const layout = &layouts[_i / 2];
    strict_delay((uint64_t)_i, 100);
    clutil_context *const context = product_context("0,0,0", NULL);
    struct product *const product =
        product_create((struct product_case){.m = 61,
                                             .n = 90,
                                             .k = layout->slices * K_BLOCK * K_BLOCKS - 3,
                                             .alpha = {2},
                                             .beta = {_i % 2}});
    struct clb_problem problem;
    ASSERT_OK(clb_problem_read(
        &problem, &(struct clb_arguments){"test", .given = clb_gemm_as_level3(&product->problem)}));
    problem.operands[CLB_SIDE_A].matrix.data = (char *)product->problem.a;
    problem.operands[CLB_SIDE_B].matrix.data = (char *)product->problem.b;
    problem.c.data = product->problem.c;

    struct clb_device_set set;
    struct clb_plan plan;
    ASSERT_OK(clb_device_set_init(&set, context, &problem, false));
    ck_assert(clb_device_set_plan(&set, &problem, &plan)); /* for its kernels */
    plan = plan_for(layout, &problem);
    set.chosen_count = plan.devices;
    size_t slices_done[4 * 6] = {0};
    struct clb_outcome outcome = {.slices_done = slices_done};
    ASSERT_OK(clb_pipeline_run(&set, &problem, &plan, &(clutil_gemm_options){0}, &outcome));
    ck_assert_uint_eq(outcome.jobs_done, plan.jobs);
    product_check(product);
    clb_device_set_destroy(&set);
    ASSERT_OK(clutil_close(context));
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("gemm-pipeline");
    tcase_add_loop_test(test_case(suite, "plans"), prologues_and_unequal_strips_give_the_product, 0,
                        2 * sizeof layouts / sizeof *layouts);
    return suite;
}
