/* What kernels are found to take, from a compile and from the cache. */
#include "base/numbers.h"
#include "support/builds.h"

#include <stdio.h>

#define BUFFER CLU_PARAMETER_BUFFER
#define VALUE CLU_PARAMETER_VALUE

struct expected {
    const char *name;
    enum clu_parameter_kind kind;
    bool read_only;
    struct clu_type type;
};

static void check_parameter(const struct clu_parameter *found, const struct expected *expected)
{
    ck_assert_str_eq(found->name, expected->name);
    ck_assert_msg(found->kind == expected->kind && found->read_only == expected->read_only &&
                      found->type.number == expected->type.number &&
                      found->type.lanes == expected->type.lanes &&
                      found->type.size == expected->type.size,
                  "%s %s: kind %d, read-only %d, number %d, %zu lanes, %zu bytes", found->type_name,
                  found->name, found->kind, found->read_only, found->type.number, found->type.lanes,
                  found->type.size);
}

/* The text has one kernel, k. Returns how many probes it took. */
static size_t check(const char *text, const struct expected *expected, size_t count)
{
    size_t probes = 0;
    for (size_t cached = 0; cached < 2; cached++) {
        struct clu_build build = {0};
        ASSERT_OK(test_build(&build, (struct clu_source){.text = text}));
        ck_assert_uint_eq(test_logged("loaded from the cache"), cached);
        probes += test_logged("probe of");
        ck_assert_uint_eq(build.kernel_count, 1);
        ck_assert_str_eq(build.kernels[0].name, "k");
        ck_assert_uint_eq(build.kernels[0].parameter_count, count);
        for (size_t i = 0; i < count; i++)
            check_parameter(&build.kernels[0].parameters[i], &expected[i]);
        clu_build_free(&build);
    }
    return probes;
}

START_TEST(built_in_types_need_no_probe)
{
    const char *const text =
        "kernel void k(global float *const a, global const float4 *b, constant uchar *c,"
        " local long *d, const unsigned int e, short3 f, global void *g, global half *h,"
        " read_only image2d_t i, sampler_t j, read_only image1d_t k) {}";
    static const struct expected expected[] = {
        {"a", BUFFER, false, {CLU_REAL, 1, 4}},
        {"b", BUFFER, true, {CLU_REAL, 4, 16}},
        {"c", BUFFER, true, {CLU_UNSIGNED, 1, 1}},
        {"d", CLU_PARAMETER_LOCAL, false, {CLU_SIGNED, 1, 8}},
        {"e", VALUE, false, {CLU_UNSIGNED, 1, 4}},
        {"f", VALUE, false, {CLU_SIGNED, 4, 8}},
        {"g", BUFFER, false, {CLU_NOT_A_NUMBER, 1, 0}},
        {"h", BUFFER, false, {CLU_REAL, 1, 2}},
        {"i", BUFFER, true, {CLU_NOT_A_NUMBER, 1, 0}},
        {"j", CLU_PARAMETER_SAMPLER, false, {CLU_NOT_A_NUMBER, 1, 0}},
        {"k", CLU_PARAMETER_OPAQUE, false, {CLU_NOT_A_NUMBER, 1, 0}},
    };
    ck_assert_uint_eq(check(text, expected, CLU_LENGTH(expected)), 0);
    ck_assert_uint_eq(check("kernel void k(void) {}", NULL, 0), 0);
}
END_TEST

START_TEST(constant_memory_is_told_from_const)
{
    const char *const text = "kernel void k(global const int *a, constant int *b) {}";
    for (size_t cached = 0; cached < 2; cached++) {
        struct clu_build build = {0};
        ASSERT_OK(test_build(&build, (struct clu_source){.text = text}));
        ck_assert_uint_eq(test_logged("loaded from the cache"), cached);
        const struct clu_parameter *const parameters = build.kernels[0].parameters;
        ck_assert(!parameters[0].constant && parameters[1].constant);
        clu_build_free(&build);
    }
}
END_TEST

START_TEST(one_probe_resolves_every_complete_type)
{
    const char *const text =
        "#define double float\n"
        "typedef double real; typedef uchar3 pixel; typedef void nothing; typedef half storage;"
        "typedef struct { char c; long l; } pair; enum way { BACK = -1 }; union u { int i[3]; };"
        "typedef global const short *input; typedef const ulong fixed; typedef int integer;"
        "kernel void k(global real *a, real b, pixel c, pair d, enum way e, global nothing *f,"
        " global storage *g, input h, global fixed *i, constant union u *j, integer l) {}";
    static const struct expected expected[] = {
        {"a", BUFFER, false, {CLU_REAL, 1, 4}},    {"b", VALUE, false, {CLU_REAL, 1, 4}},
        {"c", VALUE, false, {CLU_UNSIGNED, 4, 4}}, {"d", VALUE, false, {CLU_NOT_A_NUMBER, 1, 16}},
        {"e", VALUE, false, {CLU_SIGNED, 1, 4}},   {"f", BUFFER, false, {CLU_NOT_A_NUMBER, 1, 0}},
        {"g", BUFFER, false, {CLU_REAL, 1, 2}},    {"h", BUFFER, true, {CLU_SIGNED, 1, 2}},
        {"i", BUFFER, true, {CLU_UNSIGNED, 1, 8}}, {"j", BUFFER, true, {CLU_NOT_A_NUMBER, 1, 12}},
        {"l", VALUE, false, {CLU_SIGNED, 1, 4}},
    };
    ck_assert_uint_eq(check(text, expected, CLU_LENGTH(expected)), 1);
}
END_TEST

static const char *const definitions[] = {
    "#define ulong unsigned long long\n#define uint unsigned\n#define uchar unsigned char\n",
    "#define char signed char\n#define signed unsigned\n#define short int\n#define half float\n",
    "#define int4 long4\n#define float2 double2\n#define ulong4 1\n#define sizeof(x) 1\n",
    "#define T float\n#define U 1\n#define OPENCL 1\n#define enable 0\n",
    "#define CLU_IS 1\n#define clu_out 2\nint clu_probe(int);\n",
};

START_TEST(the_sources_names_do_not_reach_the_probe)
{
    static const struct expected expected[] = {
        {"a", VALUE, false, {CLU_SIGNED, 1, 4}},
        {"b", VALUE, false, {CLU_REAL, 2, 8}},
        {"c", BUFFER, false, {CLU_UNSIGNED, 1, 1}},
    };
    char text[512];
    snprintf(text, sizeof text,
             "typedef int whole; typedef float2 point; typedef uchar byte;\n"
             "kernel void k(whole a, point b, global byte *c) {}\n"
             "#define whole float\n#define void int\n%s",
             definitions[_i]);
    ck_assert_uint_eq(check(text, expected, CLU_LENGTH(expected)), 1);
}
END_TEST

/* A probe that fails to compile makes PoCL print a count of errors. */
START_TEST(types_with_odd_names_fail_no_probe)
{
    static const struct expected expected[] = {
        {"a", BUFFER, false, {CLU_NOT_A_NUMBER, 1, 16}},
        {"b", BUFFER, false, {CLU_NOT_A_NUMBER, 1, 0}},
        {"c", BUFFER, false, {CLU_NOT_A_NUMBER, 1, 16}},
    };
    const char *const text = "kernel void k(global float (*a)[4], global struct { int i; } *b, "
                             "global unsigned long long *c) {}";
    ck_assert_uint_eq(check(text, expected, CLU_LENGTH(expected)), 1);
}
END_TEST

START_TEST(an_incomplete_type_spoils_no_other)
{
    static const struct expected expected[] = {
        {"a", BUFFER, false, {CLU_NOT_A_NUMBER, 1, 0}},
        {"b", VALUE, false, {CLU_REAL, 1, 4}},
    };
    check("struct hidden; typedef float real; kernel void k(global struct hidden *a, real b) {}",
          expected, CLU_LENGTH(expected));
}
END_TEST

START_TEST(a_compiler_without_extensions_gives_the_same_answers)
{
    const char *const text = "#define __builtin_choose_expr not supported\n"
                             "typedef float2 point; typedef uchar byte; typedef long wide; typedef "
                             "struct { int i[3]; } s;"
                             "kernel void k(point a, global byte *b, wide c, s d) {}";
    static const struct expected expected[] = {
        {"a", VALUE, false, {CLU_REAL, 2, 8}},
        {"b", BUFFER, false, {CLU_UNSIGNED, 1, 1}},
        {"c", VALUE, false, {CLU_SIGNED, 1, 8}},
        {"d", VALUE, false, {CLU_NOT_A_NUMBER, 1, 12}},
    };
    ck_assert_uint_gt(check(text, expected, CLU_LENGTH(expected)), 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("signature");
    TCase *const types = test_case_with_device(suite, "types");
    tcase_add_test(types, built_in_types_need_no_probe);
    tcase_add_test(types, constant_memory_is_told_from_const);
    tcase_add_test(types, one_probe_resolves_every_complete_type);
    tcase_add_loop_test(types, the_sources_names_do_not_reach_the_probe, 0,
                        CLU_LENGTH(definitions));
    tcase_add_test(types, types_with_odd_names_fail_no_probe);
    tcase_add_test(types, an_incomplete_type_spoils_no_other);
    tcase_add_test(types, a_compiler_without_extensions_gives_the_same_answers);
    return suite;
}
