/* Multiplies, on small positive integers so that every kernel gives the same bits. Some of C is
 * instead so small that it vanishes from a sum, unless that is rounded in a caller's mode. */
#include "world.h"

#include <clutil-blas.h>
#include <string.h>

enum { LARGEST_SIDE = 12, LARGEST_ELEMENT = 8, OPERANDS = 3 };
#define NEGLIGIBLE 0x1p-40F

struct product {
    size_t m, n, k;
    float beta;
    size_t bytes[OPERANDS];
    float *matrices[OPERANDS]; /* A, B and C, packed by rows */
};

static struct product draw_product(struct world *world)
{
    struct product p = {.beta = (float)draw(world, 2)};
    p.m = draw_size(world, LARGEST_SIDE);
    p.n = draw_size(world, LARGEST_SIDE);
    p.k = draw_size(world, LARGEST_SIDE);
    note(world, "sgemm %zux%zux%zu, beta %g", p.m, p.n, p.k, (double)p.beta);

    const size_t counts[OPERANDS] = {p.m * p.k, p.k * p.n, p.m * p.n};
    for (size_t i = 0; i < OPERANDS; i++) {
        p.bytes[i] = counts[i] * sizeof(float);
        p.matrices[i] = keep(world, p.bytes[i]);
        for (size_t at = 0; at < counts[i]; at++)
            p.matrices[i][at] = (float)(1 + draw(world, LARGEST_ELEMENT));
    }
    for (size_t at = 0; at < counts[2]; at += 2)
        p.matrices[2][at] *= at % 4 ? NEGLIGIBLE : -NEGLIGIBLE;
    return p;
}

static void multiply_on_host(const struct product *p, uint8_t *result)
{
    for (size_t at = 0; at < p->m * p->n; at++) {
        float sum = p->matrices[2][at] >= 1 ? p->beta * p->matrices[2][at] : 0;
        for (size_t l = 0; l < p->k; l++)
            sum += p->matrices[0][at / p->n * p->k + l] * p->matrices[1][l * p->n + at % p->n];
        memcpy(result + at * sizeof sum, &sum, sizeof sum);
    }
}

/* Finds each matrix a place of its own, on a float's boundary, and puts it there. */
static bool place_matrices(struct world *world, const struct product *p,
                           struct operand operands[OPERANDS])
{
    for (size_t i = 0; i < OPERANDS; i++) {
        struct place *place = draw_buffer(world);
        if (place->size < p->bytes[i] + sizeof(float))
            return false;
        struct operand *operand = &operands[i];
        *operand = draw_like(world, place, clutil_range(0, p->bytes[i] + sizeof(float)));
        operand->region = clutil_range(
            operand->region.offset + -(uintptr_t)model_of(*operand) % sizeof(float), p->bytes[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (operands_overlap(operands[earlier], *operand))
                return false;
        expect_ok(world, clutil_put(draw_queue(world), place->buffer, operand->region.offset,
                                    p->bytes[i], p->matrices[i]));
        memcpy(model_of(*operand), p->matrices[i], p->bytes[i]);
    }
    return true;
}

static void gemm_in_buffers(struct world *world)
{
    const struct product p = draw_product(world);
    struct operand operands[OPERANDS];
    if (!place_matrices(world, &p, operands)) {
        note(world, " (left out: no room)");
        return;
    }

    clutil_buffer *views[OPERANDS];
    for (size_t i = 0; i < OPERANDS; i++)
        views[i] =
            clutil_buffer_view(operands[i].place->buffer, operands[i].region.offset, p.bytes[i]);
    expect_ok(world, clutil_enqueue_sgemm(draw_queue(world), CLUTIL_ROW_MAJOR, CLUTIL_NO_TRANS,
                                          CLUTIL_NO_TRANS, p.m, p.n, p.k, 1, views[0], p.k,
                                          views[1], p.n, p.beta, views[2], p.n));
    for (size_t i = 0; i < OPERANDS; i++)
        clutil_buffer_release(views[i]);
    multiply_on_host(&p, model_of(operands[2]));
}

/* The operands come from gets in flight, and the multiply must wait for those. */
static void gemm_on_host(struct world *world)
{
    const struct product p = draw_product(world);
    struct operand operands[OPERANDS];
    if (!place_matrices(world, &p, operands)) {
        note(world, " (left out: no room)");
        return;
    }

    note(world, ", got back");
    float *got[OPERANDS];
    for (size_t i = 0; i < OPERANDS; i++) {
        got[i] = keep(world, p.bytes[i]);
        expect_ok(world, clutil_get(draw_queue(world), operands[i].place->buffer,
                                    operands[i].region.offset, p.bytes[i], got[i]));
    }
    expect_ok(world,
              clutil_sgemm(world->context, CLUTIL_ROW_MAJOR, CLUTIL_NO_TRANS, CLUTIL_NO_TRANS, p.m,
                           p.n, p.k, 1, got[0], p.k, got[1], p.n, p.beta, got[2], p.n));
    uint8_t *model = keep(world, p.bytes[2]);
    multiply_on_host(&p, model);
    expect_same(world, "C", (const uint8_t *)got[2], model, p.bytes[2]);
}

const struct operation gemm_operations[] = {{10, gemm_in_buffers}, {3, gemm_on_host}, {0, NULL}};
