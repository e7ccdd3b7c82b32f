/* sgemm's errors in each mode, on several kinds of input.
 *
 *   accuracy [k ...] */
#include "rounding.h"
#include "support/bench.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { AUTO, STRICT, TF32, RESIDUE, MODES };

static const clutil_gemm_mode modes[MODES] = {CLUTIL_GEMM_AUTO, CLUTIL_GEMM_STRICT,
                                              CLUTIL_GEMM_TF32, CLUTIL_GEMM_RESIDUE};

static void print_heading(clutil_context *context)
{
    static const char *const names[MODES] = {"auto", "strict", "tf32", "residue"};
    bench_print_devices(context);
    for (size_t i = 0; i < MODES; i++) {
        bench_check(clutil_gemm_set_mode(context, modes[i]));
        const char *const kernel = clutil_gemm_prepare(clutil_device_at(context, 0), CLUTIL_FLOAT);
        if (!kernel)
            bench_die("%s", clutil_last_error());
        printf("%s: %s on device 0, for long sums\n", names[i], kernel);
    }

    printf("\n%d x %d, errors in units of 2^-23; ! where auto is worse than both strict and 2\n",
           ROUNDING_M, ROUNDING_N);
    printf("%19s %35s  %35s\n%-12s %6s", "", "norm-wise", "element-wise", "inputs", "k");
    for (int measure = 0; measure < 2; measure++)
        printf(" %8s %8s %8s %8s ", names[AUTO], names[STRICT], names[TF32], names[RESIDUE]);
    printf("\n");
}

static void print_errors(double automatic, double strict, double tf32, double residue)
{
    const double unit = FLT_EPSILON;
    printf(" %8.2f%c%8.2f %8.1f %8.2f ", automatic / unit,
           automatic <= fmax(strict, 2 * unit) ? ' ' : '!', strict / unit, tf32 / unit,
           residue / unit);
}

int main(int argc, char **argv)
{
    static const size_t usual_depths[] = {1, 16, 64, 256, 1024, 4096, 16384};
    const size_t depths = argc > 1 ? (size_t)argc - 1 : BENCH_LENGTH(usual_depths);
    clutil_context *const context = bench_need(clutil_open(NULL));
    print_heading(context);

    for (enum rounding_inputs inputs = 0; inputs < ROUNDING_INPUT_KINDS; inputs++)
        for (size_t i = 0; i < depths; i++) {
            const size_t k = argc > 1 ? bench_argument(argc, argv, (int)i + 1, 0) : usual_depths[i];
            struct rounding_errors errors[MODES];
            bench_check(rounding_measure(context, CLUTIL_FLOAT, inputs, k, modes, MODES, errors));
            printf("%-12s %6zu", rounding_name(inputs), k);
            print_errors(errors[AUTO].norm, errors[STRICT].norm, errors[TF32].norm,
                         errors[RESIDUE].norm);
            print_errors(errors[AUTO].element, errors[STRICT].element, errors[TF32].element,
                         errors[RESIDUE].element);
            printf("\n");
        }
    bench_check(clutil_close(context));
    return 0;
}
