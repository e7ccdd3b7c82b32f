#include "level3/blocks.h"

#include "matrix/sizes.h"

/* Whether the stored half of the square factor joins each block of a strip to those before it. */
static bool is_stored_before_diagonal(const struct clb_problem *problem)
{
    const struct clb_square square = problem->square;
    const bool lower = (square.stored == CLUTIL_LOWER) != problem->operands[square.side].transposed;
    return lower == (square.side == CLB_SIDE_A);
}

/* A solve needs the blocks that it reads to be done, and a product needs them untouched. */
static bool goes_backward(const struct clb_problem *problem)
{
    return clb_is_in_place(problem->routine) &&
           is_stored_before_diagonal(problem) != (problem->routine == CLUTIL_LEVEL3_TRSM);
}

bool clb_next_block(const struct clb_problem *problem, struct clb_blocking blocking,
                    struct clb_block *block)
{
    const size_t steps = clb_divide_up(clb_along(problem), blocking.step);
    const size_t strips = clb_divide_up(clb_across(problem), blocking.width);
    while (block->visited < steps * strips) {
        const size_t first = block->visited / (steps * blocking.band) * blocking.band;
        const size_t band = clb_min(blocking.band, strips - first);
        const size_t place = block->visited++ - first * steps;
        const size_t step = goes_backward(problem) ? steps - 1 - place / band : place / band;
        block->strip = first + place % band;
        block->begins_strip = place / band == 0;
        block->ends_strip = place / band == steps - 1;

        const size_t along = step * blocking.step, across = block->strip * blocking.width;
        const struct clb_rect rect = {along, across,
                                      clb_min(blocking.step, clb_along(problem) - along),
                                      clb_min(blocking.width, clb_across(problem) - across)};
        block->rect = problem->square.side == CLB_SIDE_A ? rect : clb_transposed(rect);
        if (problem->triangle == CLB_WHOLE || along == across ||
            (along > across) == (problem->triangle == CLUTIL_LOWER))
            return true;
    }
    return false;
}

/* ---- The parts of a block -------------------------------------------------------------------- */

struct sum {
    struct clb_rect block;
    size_t depth;
    struct clb_scalar beta; /* still to be applied to the block */
    clb_part_function function;
    void *user;
};

/* Adds the terms of a range of k. */
static clutil_status add(struct sum *sum, const struct clb_problem *problem, size_t begin,
                         size_t end)
{
    clutil_status status = CLUTIL_OK;
    for (struct clb_box box = {sum->block, begin, 0}; !status && box.k_begin < end;
         box.k_begin += box.depth) {
        box.depth = clb_min(sum->depth, end - box.k_begin);
        struct clb_problem part = clb_problem_part(problem, box);
        part.beta = sum->beta;
        sum->beta = CLB_ONE;
        status = sum->function(&part, sum->user);
    }
    return status;
}

static struct clb_problem as_gemm(const struct clb_problem *problem)
{
    struct clb_problem gemm = *problem;
    gemm.routine = CLUTIL_LEVEL3_GEMM;
    gemm.square = (struct clb_square){0};
    return gemm;
}

static clutil_status add_with_square(struct sum *sum, const struct clb_problem *problem)
{
    const enum clb_side side = problem->square.side;
    const struct clb_rect along = side == CLB_SIDE_A ? sum->block : clb_transposed(sum->block);
    struct clb_problem diagonal =
        clb_problem_part(problem, (struct clb_box){sum->block, along.row, along.rows});
    diagonal.beta = problem->beta;
    const size_t halves[2][2] = {{along.row + along.rows, problem->k}, {0, along.row}};
    const size_t *const stored = halves[is_stored_before_diagonal(problem)];
    const size_t *const mirrored = halves[!is_stored_before_diagonal(problem)];
    struct clb_problem gemm = as_gemm(problem);

    /* X(i) = A(i, i)^-1 (alpha B(i) - the sum of A(i, j) X(j)) */
    if (problem->routine == CLUTIL_LEVEL3_TRSM) {
        gemm.alpha = (struct clb_scalar){-1, 0};
        sum->beta = problem->alpha;
        const clutil_status status = add(sum, &gemm, stored[0], stored[1]);
        diagonal.alpha = sum->beta;
        return status ? status : sum->function(&diagonal, sum->user);
    }
    /* C(i) = alpha A(i, i) B(i) + beta C(i) + the sum of alpha A(i, j) B(j) */
    sum->beta = CLB_ONE;
    clutil_status status = sum->function(&diagonal, sum->user);
    status = status ? status : add(sum, &gemm, stored[0], stored[1]);
    if (status || problem->routine == CLUTIL_LEVEL3_TRMM)
        return status;
    /* A(i, j) = A(j, i)' */
    gemm.operands[side].transposed = true;
    gemm.operands[side].conjugated = clb_is_hermitian(problem->routine);
    return add(sum, &gemm, mirrored[0], mirrored[1]);
}

struct clb_problem clb_second_product(const struct clb_problem *problem)
{
    struct clb_problem second = *problem;
    second.operands[CLB_SIDE_A].matrix = problem->operands[CLB_SIDE_B].matrix;
    second.operands[CLB_SIDE_B].matrix = problem->operands[CLB_SIDE_A].matrix;
    if (clb_is_hermitian(problem->routine))
        second.alpha.imaginary = -second.alpha.imaginary;
    second.beta = CLB_ONE;
    return second;
}

clutil_status clb_for_each_part(const struct clb_problem *problem, struct clb_rect block,
                                size_t depth, clb_part_function function, void *user)
{
    struct sum sum = {block, depth, problem->beta, function, user};
    if (clb_has_square(problem->routine))
        return add_with_square(&sum, problem);
    const clutil_status status = add(&sum, problem, 0, problem->k);
    if (status || !clb_is_rank_2k(problem->routine) || block.row == block.column)
        return status;
    const struct clb_problem second = clb_second_product(problem);
    return add(&sum, &second, 0, problem->k);
}
