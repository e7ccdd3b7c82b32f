/* What a request costs, whatever does it. */
#include "equation.h"
#include "rates.h"

/* Flops as if the elements were real. */
struct cost {
    double flops, elements, columns;
};

static double stored_elements(const struct clb_view *x)
{
    return (double)x->rows * (double)x->columns / (x->triangle ? 2 : 1);
}

static struct cost level3_cost(const clutil_level3_problem *problem)
{
    const struct clb_equation p = clb_equation_of(problem);
    const double results = stored_elements(&p.c);
    const double depth = (double)(p.terms * p.a.columns) / (clb_is_in_place(problem) ? 2 : 1);
    const bool b_is_a = p.c.triangle && p.terms == 1;
    const double inputs = stored_elements(&p.a) + (b_is_a ? 0 : stored_elements(&p.b));
    return (struct cost){2 * results * depth, .elements = inputs + results};
}

/* The leading terms of LAPACK Working Note 41, as multiples of k steps of elimination: in A, and in
 * each right-hand side. */
static const struct {
    double on_a, on_b;
    bool factors;
} eliminations[] = {
    [CLUTIL_LAPACK_GETRF] = {1, 0, true},   [CLUTIL_LAPACK_GETRS] = {0, 2, false},
    [CLUTIL_LAPACK_GESV] = {1, 2, true},    [CLUTIL_LAPACK_GETRI] = {2, 0, false},
    [CLUTIL_LAPACK_POTRF] = {0.5, 0, true}, [CLUTIL_LAPACK_POTRS] = {0, 2, false},
    [CLUTIL_LAPACK_POSV] = {0.5, 2, true},  [CLUTIL_LAPACK_POTRI] = {1, 0, false},
    [CLUTIL_LAPACK_TRTRS] = {0, 1, false},  [CLUTIL_LAPACK_GEQRF] = {2, 0, true},
    [CLUTIL_LAPACK_ORGQR] = {2, 0, false},  [CLUTIL_LAPACK_ORMQR] = {0, 2, false},
    [CLUTIL_LAPACK_GELS] = {2, 2, true},
};

static struct cost lapack_cost(const clutil_lapack_problem *p)
{
    const double m = (double)clb_rows_of_a(p), k = (double)p->k, nrhs = (double)p->nrhs;
    const double n = p->routine == CLUTIL_LAPACK_ORMQR ? k : (double)p->n, length = m > n ? m : n;
    const double on_a = 2 * m * n * k - (m + n) * k * k + 2 * k * k * k / 3;
    const double on_b = (2 * length - k) * k * nrhs;
    return (struct cost){
        eliminations[p->routine].on_a * on_a + eliminations[p->routine].on_b * on_b,
        m * n / (p->triangle ? 2 : 1) + length * nrhs, eliminations[p->routine].factors ? k : 0};
}

/* The logarithm of `value` to the base `step`, rounded down and kept below `count`. */
static size_t class_of(double value, double step, size_t count)
{
    size_t index = 0;
    for (; value >= step && index + 1 < count; index++)
        value /= step;
    return index;
}

struct clb_job clb_job_for(struct clb_machine machine, const struct clb_request *request)
{
    const struct cost cost = clb_is_lapack(request->routine) ? lapack_cost(&request->lapack)
                                                             : level3_cost(&request->level3);
    const double flops = cost.flops * (clb_is_complex(request->type) ? 4 : 1);
    const double bytes = cost.elements * (double)clb_element_size(request->type);
    return (struct clb_job){
        .machine = machine,
        .type = request->type,
        .routine = request->routine,
        .work = class_of(flops / CLB_LEAST_PRODUCT, 1.5, CLB_WORK_CLASSES),
        .intensity = class_of(flops / bytes, 2, CLB_INTENSITY_CLASSES),
        .flops = flops,
        .bytes = bytes,
        .columns = cost.columns,
    };
}
