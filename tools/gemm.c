#include "gemm.h"

#include "elements.h"

clutil_gemm_problem gemm_product(clutil_type type, size_t m, size_t n, size_t k)
{
    static const float float_one[2] = {1, 0};
    static const double double_one[2] = {1, 0}, zero[2] = {0, 0};
    return (clutil_gemm_problem){
        .size = sizeof(clutil_gemm_problem),
        .type = type,
        .layout = CLUTIL_ROW_MAJOR,
        .trans_a = CLUTIL_NO_TRANS,
        .trans_b = CLUTIL_NO_TRANS,
        .m = m,
        .n = n,
        .k = k,
        .alpha = type_is_double(type) ? (const void *)double_one : float_one,
        .beta = zero,
        .lda = k ? k : 1,
        .ldb = n ? n : 1,
        .ldc = n ? n : 1,
    };
}

int gemm_multiply(clutil_context *context, const clutil_gemm_problem *problem,
                  clutil_gemm_stats *stats)
{
    const clutil_gemm_options options = {
        .size = sizeof options,
        .progress = begin_progress(),
        .stats = stats,
        .stats_count = stats ? clutil_device_count(context) : 0,
    };
    const clutil_status status = clutil_gemm(context, problem, &options);
    end_progress();
    return status == CLUTIL_OK ? SUCCESS : fail_in_library();
}

static int gemm(const struct arguments *arguments)
{
    if (arguments->size && (arguments->operand_count > 0 || arguments->output))
        return bad_usage("gemm takes either --size or files, not both");
    if (arguments->size)
        return gemm_measure(arguments);
    if (arguments->operand_count != 2)
        return bad_usage("gemm needs --size N, or A.npy B.npy -o C.npy");
    if (!arguments->output)
        return bad_usage("gemm needs -o and a file for the product");
    if (arguments->type)
        return bad_usage("--type goes with --size; files bring their own types");
    return gemm_files(arguments);
}

const struct command gemm_command = {
    .name = "gemm",
    .summary = "multiply two .npy files, or time a multiply",
    .help = "Usage: clutil gemm --size N [--type TYPE] [--devices LIST]\n"
            "       clutil gemm A.npy B.npy -o C.npy [--devices LIST]\n"
            "Multiply random matrices, check the result, and show the rate and each device's\n"
            "part in it. Or multiply two NumPy files, which may be larger than memory.\n\n"
            "  -s, --size N        N, or MxNxK for an M x K matrix times a K x N matrix\n"
            "  -t, --type TYPE     float32 (the default), float64, complex64 or complex128\n"
            "  -o, --output FILE   the product; written whole or not at all\n" DEVICES_HELP,
    .options = OPTION_DEVICES | OPTION_SIZE | OPTION_TYPE | OPTION_OUTPUT,
    .max_operands = 2,
    .run = gemm,
};
