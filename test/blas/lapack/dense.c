#include "dense.h"

#include "support/support.h"

#include <math.h>
#include <stdlib.h>

/* Sanitizers would make such a loop most of a suite's time. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

static struct allocation {
    struct allocation *earlier;
    double complex elements[];
} * latest;

void dense_forget(void)
{
    while (latest) {
        struct allocation *const earlier = latest->earlier;
        free(latest);
        latest = earlier;
    }
}

dense zeros(size_t rows, size_t columns)
{
    struct allocation *const made =
        calloc(1, sizeof *made + rows * columns * sizeof(double complex));
    if (!made)
        abort();
    made->earlier = latest;
    latest = made;
    return (dense){rows, columns, made->elements};
}

dense identity(size_t rows, size_t columns)
{
    const dense result = zeros(rows, columns);
    EACH_ELEMENT (i, j, result)
        AT(result, i, j) = i == j;
    return result;
}

dense random_matrix(clutil_type type, size_t rows, size_t columns)
{
    const dense result = zeros(rows, columns);
    EACH_ELEMENT (i, j, result)
        AT(result, i, j) = (double complex)number_random(type);
    return result;
}

/* Q A, for a random unitary Q. */
static dense mixed(clutil_type type, dense a)
{
    const dense v = triangle_of(random_matrix(type, a.rows, a.rows), CLUTIL_LOWER, CLUTIL_UNIT);
    const dense tau = zeros(a.rows, 1);
    EACH_ELEMENT (i, j, v)
        AT(tau, j, 0) += AT(v, i, j) * conj(AT(v, i, j));
    EACH_ELEMENT (i, j, tau)
        AT(tau, i, j) = 2 / AT(tau, i, j);
    return reflected(CLUTIL_NO_TRANS, v, tau, a);
}

dense conditioned(clutil_type type, size_t rows, size_t columns, double condition)
{
    const dense sigma = zeros(columns, rows);
    const size_t count = rows < columns ? rows : columns;
    for (size_t i = 0; i < count; i++)
        AT(sigma, i, i) = pow(condition, -(double)i / (double)(count - 1));
    return mixed(type, adjoint(mixed(type, sigma)));
}

dense corner(dense a, size_t rows, size_t columns)
{
    const dense result = zeros(rows, columns);
    EACH_ELEMENT (i, j, result)
        AT(result, i, j) = i < a.rows && j < a.columns ? AT(a, i, j) : 0;
    return result;
}

dense triangle_of(dense a, clutil_triangle triangle, clutil_diagonal diagonal)
{
    const dense result = zeros(a.rows, a.columns);
    EACH_ELEMENT (i, j, a)
        if (is_in_triangle(triangle, i, j))
            AT(result, i, j) = i == j && diagonal == CLUTIL_UNIT ? 1 : AT(a, i, j);
    return result;
}

dense hermitian(dense a, clutil_triangle triangle)
{
    const dense result = zeros(a.rows, a.columns);
    EACH_ELEMENT (i, j, a)
        AT(result, i, j) = i == j                           ? creal(AT(a, i, j))
                           : is_in_triangle(triangle, i, j) ? AT(a, i, j)
                                                            : conj(AT(a, j, i));
    return result;
}

dense op(clutil_transpose trans, dense a)
{
    if (trans == CLUTIL_NO_TRANS)
        return a;
    const dense result = zeros(a.columns, a.rows);
    EACH_ELEMENT (i, j, a)
        AT(result, j, i) = trans == CLUTIL_TRANS ? AT(a, i, j) : conj(AT(a, i, j));
    return result;
}

dense adjoint(dense a)
{
    return op(CLUTIL_CONJ_TRANS, a);
}

UNCHECKED dense product(dense a, dense b)
{
    const dense result = zeros(a.rows, b.columns);
    EACH_ELEMENT (k, j, b)
        for (size_t i = 0; i < a.rows && AT(b, k, j) != 0; i++)
            AT(result, i, j) += AT(a, i, k) * AT(b, k, j);
    return result;
}

UNCHECKED dense reflected(clutil_transpose trans, dense a, dense tau, dense b)
{
    const dense v = triangle_of(a, CLUTIL_LOWER, CLUTIL_UNIT),
                result = corner(b, b.rows, b.columns);
    for (size_t j = 0; j < b.columns; j++)
        for (size_t turn = 0; turn < tau.rows; turn++) {
            const size_t k = trans == CLUTIL_NO_TRANS ? tau.rows - 1 - turn : turn;
            double complex weight = 0;
            for (size_t i = k; i < v.rows; i++)
                weight += conj(AT(v, i, k)) * AT(result, i, j);
            weight *= trans == CLUTIL_NO_TRANS ? AT(tau, k, 0) : conj(AT(tau, k, 0));
            for (size_t i = k; i < v.rows; i++)
                AT(result, i, j) -= weight * AT(v, i, k);
        }
    return result;
}

double distance(dense a, dense b)
{
    ck_assert(a.rows == b.rows && a.columns == b.columns);
    double largest = 0;
    for (size_t j = 0; j < a.columns && !isnan(largest); j++) {
        double sum = 0;
        for (size_t i = 0; i < a.rows; i++)
            sum += cabs(AT(a, i, j) - AT(b, i, j));
        largest = sum <= largest ? largest : sum;
    }
    return largest;
}

double norm(dense a)
{
    return distance(a, zeros(a.rows, a.columns));
}
