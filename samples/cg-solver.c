#include "cg-solver.h"

const char cg_source[] =
    "#define IN global const\n"
    "#define OUT global\n"
    "#define I get_global_id(0)\n"
    "#define GROUP 256\n"
    /* Adds the group's terms to *sum. OpenCL has no atomic addition of floats. */
    "void add(OUT float *sum, local float *terms, float term)\n"
    "{\n"
    "    terms[get_local_id(0)] = term;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (get_local_id(0) > 0)\n"
    "        return;\n"
    "    float4 lanes = 0;\n"
    "    for (int i = 0; i < GROUP / 4; i++)\n"
    "        lanes += vload4(i, terms);\n"
    "    for (float part = lanes.x + lanes.y + lanes.z + lanes.w; part != 0;)\n"
    "        part = atomic_xchg(sum, part + atomic_xchg(sum, 0.0f));\n"
    "}\n"
    "kernel void start(uint n, IN float *b, OUT float *x, OUT float *r, OUT float *p,\n"
    "                  OUT float *rr)\n"
    "{\n"
    "    local float terms[GROUP];\n"
    "    if (I < n)\n"
    "        x[I] = 0, r[I] = p[I] = b[I];\n"
    "    add(rr, terms, I < n ? b[I] * b[I] : 0);\n"
    "}\n"
    "kernel void multiply(uint n, IN uint *starts, IN uint *columns, IN float *values,\n"
    "                     IN float *p, OUT float *q, OUT float *pq)\n"
    "{\n"
    "    local float terms[GROUP];\n"
    "    float sum = 0;\n"
    "    if (I < n) {\n"
    "        for (uint k = starts[I]; k < starts[I + 1]; k++)\n"
    "            sum += values[k] * p[columns[k]];\n"
    "        q[I] = sum;\n"
    "    }\n"
    "    add(pq, terms, I < n ? p[I] * sum : 0);\n"
    "}\n"
    "kernel void descend(uint n, IN float *rr, IN float *pq, IN float *p, IN float *q,\n"
    "                    OUT float *x, OUT float *r, OUT float *next_rr)\n"
    "{\n"
    "    local float terms[GROUP];\n"
    "    if (I < n) {\n"
    "        x[I] += *rr / *pq * p[I];\n"
    "        r[I] -= *rr / *pq * q[I];\n"
    "    }\n"
    "    add(next_rr, terms, I < n ? r[I] * r[I] : 0);\n"
    "}\n"
    "kernel void turn(uint n, IN float *rr, IN float *next_rr, IN float *r, OUT float *p)\n"
    "{\n"
    "    if (I < n)\n"
    "        p[I] = r[I] + *next_rr / *rr * p[I];\n"
    "}\n";

struct cg cg_prepare(clutil_context *cl, const struct sparse *a, float *b, float *x)
{
    clutil_program *const program = clutil_program_from_source(cl, cg_source, NULL);
    const size_t vector = a->n * sizeof(float), entries = a->starts[a->n];
    return (struct cg){
        .a = a,
        .queue = clutil_context_queue(cl),
        .start = clutil_program_kernel(program, "start"),
        .multiply = clutil_program_kernel(program, "multiply"),
        .descend = clutil_program_kernel(program, "descend"),
        .turn = clutil_program_kernel(program, "turn"),
        .starts = clutil_buffer_from_host(cl, a->starts, (a->n + 1) * sizeof *a->starts),
        .columns = clutil_buffer_from_host(cl, a->columns, entries * sizeof *a->columns),
        .values = clutil_buffer_from_host(cl, a->values, entries * sizeof *a->values),
        .b = clutil_buffer_from_host(cl, b, vector),
        .x = clutil_buffer_from_host(cl, x, vector),
        .r = clutil_buffer_create(cl, vector),
        .p = clutil_buffer_create(cl, vector),
        .q = clutil_buffer_create(cl, vector),
        .rr = clutil_buffer_create(cl, sizeof(float)),
        .next_rr = clutil_buffer_create(cl, sizeof(float)),
        .pq = clutil_buffer_create(cl, sizeof(float)),
    };
}

/* Where some rows' entries are, among the columns or the values. */
static clutil_region entries_of(size_t begin, size_t end, void *starts)
{
    const uint32_t *const start = starts;
    return clutil_range(start[begin] * sizeof(float), (start[end] - start[begin]) * sizeof(float));
}

static clutil_status clear(clutil_queue *queue, clutil_buffer *sum)
{
    return clutil_fill(queue, sum, 0, sizeof(float), &(float){0}, sizeof(float));
}

#define OWN(vector) CLUTIL_ROWS(vector, sizeof(float), 0)
#define NEW(vector) CLUTIL_OVERWRITE(OWN(vector))
#define SUM(scalar) CLUTIL_REDUCE(scalar, CLUTIL_SUM)

clutil_status cg_solve(struct cg *cg, int iterations)
{
    const struct sparse *const a = cg->a;
    const clutil_grid grid = clutil_grid_1d(a->n, CG_GROUP);
    clutil_queue *const queue = cg->queue;

    bool failed =
        clear(queue, cg->rr) || clutil_launch(queue, cg->start, grid, a->n, OWN(cg->b), NEW(cg->x),
                                              NEW(cg->r), NEW(cg->p), SUM(cg->rr));
    for (int i = 0; i < iterations && !failed; i++) {
        clutil_buffer *const rr = cg->rr, *const next_rr = cg->next_rr;
        failed = clear(queue, cg->pq) || clear(queue, next_rr) ||
                 clutil_launch(
                     queue, cg->multiply, grid, a->n, CLUTIL_ROWS(cg->starts, sizeof *a->starts, 1),
                     CLUTIL_MAPPED(cg->columns, entries_of, a->starts),
                     CLUTIL_MAPPED(cg->values, entries_of, a->starts),
                     CLUTIL_ROWS(cg->p, sizeof(float), a->bandwidth), NEW(cg->q), SUM(cg->pq)) ||
                 clutil_launch(queue, cg->descend, grid, a->n, rr, cg->pq, OWN(cg->p), OWN(cg->q),
                               OWN(cg->x), OWN(cg->r), SUM(next_rr)) ||
                 clutil_launch(queue, cg->turn, grid, a->n, rr, next_rr, OWN(cg->r), OWN(cg->p));
        cg->rr = next_rr;
        cg->next_rr = rr;
    }
    return failed ? clutil_last_status() : CLUTIL_OK;
}
