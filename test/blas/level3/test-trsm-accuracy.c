/* trsm is as backward stable as plain substitution, however ill conditioned the triangle. A method
 * that multiplies by inverted blocks is not. */
#include "cases.h"

#include <math.h>

enum { ORDER = 300, LINES = 6, STEEP = 24 };

/* T x = b for each line. T is lower triangular, and all three are exact in the type. */
static clutil_type type;
static number t[ORDER][ORDER], b[LINES][ORDER], x[LINES][ORDER];

static number rounded(number value)
{
    double element[2];
    number_store(type, element, 0, value);
    return number_load(type, element, 0);
}

static number random_sign(void)
{
    const number value = number_random(type);
    return value / cabsl(value);
}

/* With 1 on the diagonal and -c below it, the inverse grows by 1 + c from row to row. Here it does
 * so in a block of `span` rows, until it reaches `growth`. Signs disguise the pattern. */
static void make_triangle(double growth, size_t first, size_t span)
{
    const double c = pow(growth, 1.0 / (double)span) - 1;
    number signs[2][ORDER];
    for (size_t i = 0; i < ORDER; i++) {
        signs[0][i] = random_sign();
        signs[1][i] = random_sign();
        for (size_t j = 0; j <= i; j++) {
            const bool grows = j >= first && i < first + span;
            const number noise = number_random(type);
            const number value = i == j ? 1 : grows ? -c * (1 + creall(noise) / 2) : noise / ORDER;
            t[i][j] = rounded(signs[0][i] * value * signs[1][j]);
        }
    }
}

/* The odd lines have small solutions, which is what an inverse cannot find. */
static void make_right_sides(void)
{
    for (size_t line = 0; line < LINES; line++)
        for (size_t i = 0; i < ORDER; i++) {
            x[line][i] = number_random(type);
            b[line][i] = rounded(line % 2 ? number_dot(t[i], x[line], i + 1) : x[line][i]);
        }
}

static void solve_plainly(void)
{
    for (size_t line = 0; line < LINES; line++)
        for (size_t i = 0; i < ORDER; i++) {
            number rest = b[line][i];
            for (size_t j = 0; j < i; j++)
                rest = rounded(rest - rounded(t[i][j] * x[line][j]));
            x[line][i] = rounded(rest / t[i][i]);
        }
}

/* On the right, the equation is X' T' = B'. */
static void solve_with_clutil(clutil_context *context, clutil_side side)
{
    static double a[2 * ORDER * ORDER], c[2 * ORDER * LINES];
    const bool left = side == CLUTIL_LEFT;
    const clutil_layout lines = left ? CLUTIL_COL_MAJOR : CLUTIL_ROW_MAJOR;
    double one[2];
    number_store(type, one, 0, 1);
    const clutil_level3_problem problem = {.routine = CLUTIL_LEVEL3_TRSM,
                                           .type = type,
                                           .layout = CLUTIL_COL_MAJOR,
                                           .side = side,
                                           .triangle = CLUTIL_LOWER,
                                           .trans_a = left ? CLUTIL_NO_TRANS : CLUTIL_TRANS,
                                           .diagonal = CLUTIL_NON_UNIT,
                                           .m = left ? ORDER : LINES,
                                           .n = left ? LINES : ORDER,
                                           .alpha = one,
                                           .a = a,
                                           .c = c,
                                           .lda = ORDER,
                                           .ldc = left ? ORDER : LINES};
    for (size_t i = 0; i < ORDER; i++) {
        for (size_t j = 0; j <= i; j++)
            number_store(type, a, j * ORDER + i, t[i][j]);
        for (size_t line = 0; line < LINES; line++)
            number_store(type, c, index_of(lines, problem.ldc, i, line), b[line][i]);
    }
    ASSERT_OK(level3_call(context, &problem));
    for (size_t i = 0; i < ORDER; i++)
        for (size_t line = 0; line < LINES; line++)
            x[line][i] = number_load(type, c, index_of(lines, problem.ldc, i, line));
}

/* Unlike fmax, it keeps a NaN. */
static double larger(double so_far, long double value)
{
    return isnan(so_far) || value <= so_far ? so_far : (double)value;
}

static double norm_of(const number *line)
{
    double norm = 0;
    for (size_t i = 0; i < ORDER; i++)
        norm = larger(norm, cabsl(line[i]));
    return norm;
}

static double norm_of_triangle(void)
{
    double norm = 0;
    for (size_t i = 0; i < ORDER; i++) {
        double sum = 0;
        for (size_t j = 0; j <= i; j++)
            sum += cabs((double complex)t[i][j]);
        norm = larger(norm, sum);
    }
    return norm;
}

/* The worst line's |b - T x| / (|T| |x| epsilon), in infinity norms. */
static double scaled_residual(double norm)
{
    double worst = 0;
    for (size_t line = 0; line < LINES; line++) {
        number residual[ORDER];
        for (size_t i = 0; i < ORDER; i++)
            residual[i] = b[line][i] - number_dot(t[i], x[line], i + 1);
        worst = larger(worst, norm_of(residual) / (norm * norm_of(x[line]) * epsilon_of(type)));
    }
    return worst;
}

/* In each type: in one tile, and in many. */
START_TEST(the_residual_is_that_of_substitution)
{
    static const struct {
        double power; /* of 1 / epsilon, in the condition */
        size_t first, span;
    } triangles[] = {{0, 0, 1}, {0.5, 0, ORDER}, {1, 0, ORDER}, {1, 2, STEEP}, {1, 116, STEEP}};
    type = (clutil_type)(CLUTIL_FLOAT + _i / 2);
    clutil_context *const context = product_context(NULL, _i % 2 ? "400K" : NULL);
    SKIP_WITHOUT(type, clutil_device_at(context, 0));

    for (size_t i = 0; i < sizeof triangles / sizeof *triangles; i++) {
        const double condition = pow(epsilon_of(type), -triangles[i].power);
        make_triangle(condition, triangles[i].first, triangles[i].span);
        make_right_sides();
        solve_plainly();
        const double norm = norm_of_triangle(), plain = scaled_residual(norm);
        /* A solution's growth is a lower bound on the condition. */
        ck_assert_double_gt(norm * fmax(norm_of(x[0]), norm_of(x[2])), condition / 4);
        for (clutil_side side = CLUTIL_LEFT; side <= CLUTIL_RIGHT; side++) {
            solve_with_clutil(context, side);
            const double residual = scaled_residual(norm);
            ck_assert_msg(residual <= 4 * plain, "triangle %zu, side %d: %g against %g", i, side,
                          residual, plain);
        }
    }
    ASSERT_OK(clutil_close(context));
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("trsm-accuracy");
    tcase_add_loop_test(test_case(suite, "residuals"), the_residual_is_that_of_substitution, 0, 8);
    return suite;
}
