/* The command's .npy parser on headers that NumPy would not write, and its check of a product.
 * $FUZZ_SEED and $FUZZ_RUNS make the fuzzing differ or last. */
#include "npy.h"
#include "support/support.h"
#include "verify.h"

#include <math.h>
#include <stdlib.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define DICT(descr, shape) "{'descr': " descr ", 'fortran_order': False, 'shape': " shape ", }"

enum { START = 10, DATA = 96, ROOM = 512 };

struct file {
    unsigned char bytes[ROOM];
    size_t size;
};

static struct npy_array array;
static char cause[NPY_CAUSE_SIZE];

static struct file file_with(const char *dict)
{
    const size_t length = strlen(dict);
    struct file file = {"\x93NUMPY\1", START + length + DATA};
    file.bytes[START - 2] = (unsigned char)length;
    memcpy(file.bytes + START, dict, length + 1);
    return file;
}

/* From a block of the exact size, so that a sanitizer sees any read past the end. */
static bool parse(const struct file *file)
{
    unsigned char *const exact = malloc(file->size ? file->size : 1);
    if (!exact)
        abort();
    memcpy(exact, file->bytes, file->size);
    const bool accepted = npy_parse(exact, file->size, &array, cause);
    free(exact);
    return accepted;
}

static const char *const good[] = {
    DICT("'<f8'", "(3, 4)") "   \n",
    DICT("'>c8'", "(3L, 4L)"),
    "{\"shape\":(3,4,),\"fortran_order\":True,\"descr\":\"=i2\"}",
    DICT("'|b1'", "(12,)"),
};

START_TEST(accepts_every_spelling)
{
    const struct file file = file_with(good[_i]);
    ck_assert_msg(parse(&file), "%s", cause);
    ck_assert_uint_eq(array.count, 12);
    ck_assert_uint_eq(array.offset, file.size - DATA);
}
END_TEST

static const char *const bad[][2] = {
    {DICT("'<f8'", "(3, 5)"), "needs 120 bytes of data, and it has 96"},
    {DICT("'<f8'", "(-3, 4)"), "a dimension of zero or more"},
    {DICT("'<f8'", "(3 4)"), "a comma"},
    {DICT("'<f8'", "(99999999999999999999, 1)"), "too large"},
    {DICT("'<f8'", "(4294967296, 4294967296)"), "too large"},
    {DICT("'<f8'", "(2305843009213693952,)"), "too large"},
    {DICT("'<f8'", "(1, 1, 1)"), "3 dimensions"},
    {DICT("''", "(1,)"), "fits no gemm type"},
    {DICT("'<f8'", "(1,)") "x", "nothing after"},
    {"{'descr': '<f8', 'shape': (1,)}", "lacks 'fortran_order'"},
    {"{'shape': (1,), 'shape': (2,)}", "repeated key, 'shape'"},
    {"{'descr': '<f8", "the end of a string"},
};

START_TEST(names_what_is_wrong)
{
    const struct file file = file_with(bad[_i][0]);
    ck_assert(!parse(&file));
    ck_assert_msg(strstr(cause, bad[_i][1]) != NULL, "the cause is \"%s\"", cause);
}
END_TEST

START_TEST(refuses_every_truncation)
{
    struct file file = file_with(good[0]);
    while (file.size-- > 0)
        ck_assert(!parse(&file) && strstr(cause, "truncated"));
}
END_TEST

static size_t below(uint64_t *state, size_t limit)
{
    *state = *state * 6364136223846793005U + 1;
    return (size_t)(*state >> 33) % limit;
}

static void mutate(struct file *file, uint64_t *state)
{
    static const char *const tokens[] = {
        "0", "7",   "4294967296", "18446744073709551615", ",", "(", ")", "'", "{", "}",
        " ", "c16", "True"};
    const size_t at = below(state, file->size + 1);
    const char *const token = tokens[below(state, LENGTH(tokens))];
    const size_t length = strlen(token);
    switch (below(state, 4)) {
    case 0:
        file->bytes[at] = (unsigned char)below(state, 256);
        break;
    case 1: /* an insertion, which the header's length follows */
        memmove(file->bytes + at + length, file->bytes + at, file->size - at);
        for (size_t i = 0; i < length; i++)
            file->bytes[at + i] = (unsigned char)token[i];
        file->size += length;
        file->bytes[START - 2] = (unsigned char)(file->bytes[START - 2] + length);
        break;
    case 2:
        memmove(file->bytes + at, file->bytes + at + 1, file->size - at);
        file->bytes[START - 2]--;
        break;
    default:
        file->size = at;
    }
}

static bool is_sound(const struct file *file, bool accepted)
{
    if (!accepted)
        return *cause && !strchr(cause, '\n');
    const double bytes = (double)array.shape[0] * (double)array.shape[1] * (double)array.dtype.size;
    return (array.rank == 1 || array.rank == 2) && array.dtype.size > 0 &&
           array.count == array.shape[0] * array.shape[1] &&
           (double)array.offset + bytes <= (double)file->size;
}

START_TEST(survives_fuzzing)
{
    uint64_t state = test_setting("FUZZ_SEED", 1);
    const size_t runs = test_setting("FUZZ_RUNS", 300000);
    size_t accepted_count = 0;
    for (size_t run = 0; run < runs; run++) {
        struct file file = file_with(good[below(&state, LENGTH(good))]);
        for (size_t edits = 1 + below(&state, 4); edits > 0; edits--)
            mutate(&file, &state);
        const bool accepted = parse(&file);
        if (!is_sound(&file, accepted))
            ck_abort_msg("run %zu: %s", run, accepted ? "accepted data beyond the end" : cause);
        accepted_count += accepted;
    }
    ck_assert(accepted_count > runs / 100 && accepted_count < runs / 2);
}
END_TEST

static bool passes(const clutil_gemm_problem *problem)
{
    struct verdict verdict;
    ck_assert(verify_product(problem, false, &verdict));
    return verdict.error <= verdict.limit;
}

START_TEST(the_check_notices_one_wrong_element)
{
    enum { M = 30, N = 40, K = 50 };
    float a[M][K], b[K][N], c[M][N] = {{0}};
    verify_fill(CLUTIL_FLOAT, a, (size_t)M * K, 1);
    verify_fill(CLUTIL_FLOAT, b, (size_t)K * N, 2);
    for (size_t i = 0; i < M; i++)
        for (size_t j = 0; j < N; j++)
            for (size_t l = 0; l < K; l++)
                c[i][j] += a[i][l] * b[l][j];
    const clutil_gemm_problem problem = {
        .type = CLUTIL_FLOAT, .m = M, .n = N, .k = K, .a = a, .b = b, .c = c};
    ck_assert(passes(&problem));
    c[7][N - 1] += 0.001F;
    ck_assert(!passes(&problem));
    c[7][N - 1] = NAN;
    ck_assert(!passes(&problem));
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("npy");
    TCase *const all = test_case(suite, "parts");
    tcase_add_loop_test(all, accepts_every_spelling, 0, LENGTH(good));
    tcase_add_loop_test(all, names_what_is_wrong, 0, LENGTH(bad));
    tcase_add_test(all, refuses_every_truncation);
    tcase_add_test(all, survives_fuzzing);
    tcase_add_test(all, the_check_notices_one_wrong_element);
    return suite;
}
