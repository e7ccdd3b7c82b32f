/* Compiles every GPU kernel without a GPU: with clang and ptxas for NVIDIA's targets, and the
 * portable ones with clang for AMD's. Nothing runs, and OpenCL's built-in functions stay
 * unresolved. */
#include "backends/residue/moduli.h"
#include "backends/residue/residue-kernel.h"
#include "backends/selection/traits.h"
#include "support/support.h"

#include "embedded.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const unsigned capabilities[] = {75, 80, 89, 90, 100, 103, 120};
static const char *const amd_targets[] = {"gfx90a", "gfx1030"};

/* The values reach the command through its environment, so none is read as shell syntax. */
static void shell(const char *command)
{
    test_run((const char *[]){"sh", "-efc", command, NULL});
}

#define CLANG                                                                                      \
    "${CLANG:-clang} -x cl -cl-std=CL1.2 -cl-no-stdinc -Xclang -finclude-default-header "          \
    "-O2 -S $OPTIONS kernel.cl "

static void begin(const char *source, const char *options)
{
    ck_assert_int_eq(chdir(test_scratch_dir()), 0);
    FILE *const file = fopen("kernel.cl", "w");
    /* Thousands of calls of an unresolved fma would take ptxas most of its time. */
    ck_assert(file && fprintf(file, "#define fma(a, b, c) ((a) * (b) + (c))\n%s", source) > 0);
    ck_assert_int_eq(fclose(file), 0);
    setenv("OPTIONS", options, 1);
}

static void apply_filter(clutil_binary_filter filter)
{
    char *text = NULL;
    FILE *const file = fopen("kernel.ptx", "r");
    ck_assert_ptr_nonnull(file);
    ck_assert(getdelim(&text, &(size_t){0}, '\0', file) > 0);
    size_t size = strlen(text);
    char *const filtered = filter(text, &size, NULL);
    ASSERT_HANDLE(filtered);
    ck_assert(freopen("kernel.ptx", "w", file) && fwrite(filtered, size, 1, file) == 1);
    ck_assert_int_eq(fclose(file), 0);
    free(filtered);
    free(text);
}

/* For each target that the config suits, or for all if it is NULL. The PTX needs three edits: an
 * old clang knows no new target, clang declares built-in functions without .extern, and ptxas,
 * unlike the driver, refuses more than 48 KiB of static shared memory. */
static void compile_for_nvidia(const struct clb_kernel_config *config, enum clb_precision precision)
{
    shell(CLANG "-target nvptx64-nvidia-nvcl -march=sm_80 -o clang.ptx");
    size_t targets = 0;
    for (size_t i = 0; i < sizeof capabilities / sizeof *capabilities; i++) {
        const struct clb_traits traits = {CLUTIL_DEVICE_GPU, capabilities[i], 0};
        if (config && !clb_config_suits(config, &traits, precision))
            continue;
        char target[16];
        snprintf(target, sizeof target, "sm_%u", capabilities[i]);
        setenv("TARGET", target, 1);
        shell("sed -E -e 's/^.version .*/.version 8.8/' -e \"s/^.target .*/.target $TARGET/\" "
              "-e 's/^.func.* _Z/.extern &/' "
              "-e 's/(\\.shared .*stages)\\[[0-9]{5,}\\]/\\1[32768]/' clang.ptx >kernel.ptx");
        if (config && config->filter)
            apply_filter(config->filter);
        shell("${PTXAS:-ptxas} --compile-only -O0 -o kernel.o -arch=$(sed -n 's/^.target //p' "
              "kernel.ptx) kernel.ptx >log 2>&1 || { cat log; exit 1; }");
        targets++;
    }
    ck_assert_msg(targets > 0, "the kernel suits none of the listed compute capabilities");
}

static void compile_for_amd(void)
{
    for (size_t i = 0; i < sizeof amd_targets / sizeof *amd_targets; i++) {
        setenv("TARGET", amd_targets[i], 1);
        shell(CLANG "-target amdgcn-amd-amdhsa -mcpu=$TARGET -nogpulib -o kernel.s");
    }
}

static void compile(const struct clb_kernel_config *config, enum clb_precision precision)
{
    char *const source = clb_config_source(config);
    char *const options = clb_config_options(config, precision);
    ck_assert(source && options);
    char *const for_the_driver = strstr(options, "-cl-nv-");
    if (for_the_driver)
        *for_the_driver = '\0';
    begin(source, options);
    compile_for_nvidia(config, precision);
    if (config->suits.family == CLB_ANY_GPU)
        compile_for_amd();
    free(options);
    free(source);
}

/* The complex form is guarded, if it can be. */
START_TEST(a_config_compiles)
{
    static const enum clb_precision types[][2] = {{CLB_DOUBLE, CLB_COMPLEX_DOUBLE},
                                                  {CLB_SINGLE, CLB_COMPLEX_SINGLE}};
    struct clb_kernel_config config = clb_built_in_configs().rows[_i / 2];
    config.is_guarded = _i % 2 && !config.direct;
    compile(&config, types[config.precisions & CLB_FOR_SINGLE][_i % 2]);
}

START_TEST(a_residue_config_compiles)
{
    const enum clb_precision precision = _i % 2 ? CLB_DOUBLE : CLB_COMPLEX_SINGLE;
    struct clb_kernel_config config = clb_residue_configs().rows[_i / 2];
    char *const options = clb_residue_options(&config, precision);
    ck_assert_ptr_nonnull(options);
    config.options = options;
    compile(&config, precision);
    free(options);
}

static const char *const helpers[][2] = {
    {clb_matmul_cl, "-DELEMENT=int"},
    {clb_matmul_cl, "-DELEMENT=half -DHALVES"},
    {clb_elementwise_cl, "-DREAL=double"},
    {clb_triangular_cl, "-DREAL=float -DPARTS=1 -DLANES=32 -DORDER=256 -DROWS=16"},
    {clb_triangular_cl, "-DREAL=double -DPARTS=2 -DLANES=32 -DORDER=128 -DROWS=16"},
    {clb_transpose_cl, "-DELEMENT=double2 -DEDGE=32 -DROWS=2"},
};

START_TEST(a_helper_kernel_compiles)
{
    begin(helpers[_i][0], helpers[_i][1]);
    compile_for_nvidia(NULL, CLB_SINGLE);
    compile_for_amd();
}

/* As clb_panel_shape has them. */
static const char *const panel_options[] = {
    "-DREAL=float -DPARTS=1 -DTHREADS=256 -DLEAF=32 -DCHOLESKY_LEAF=64",
    "-DREAL=double -DPARTS=2 -DTHREADS=256 -DLEAF=16 -DCHOLESKY_LEAF=32",
};

START_TEST(the_lapack_kernels_compile)
{
    char *source = NULL, options[128];
    ck_assert_int_gt(asprintf(&source, "%s%s%s", clb_number_cl, clb_moves_cl, clb_panels_cl), 0);
    for (int spins = 0; spins < 2; spins++) {
        snprintf(options, sizeof options, "%s -DSPINS=%d", panel_options[_i], spins);
        begin(source, options);
        if (spins)
            compile_for_nvidia(NULL, CLB_SINGLE);
        else
            compile_for_amd();
    }
    free(source);
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("offline");
    TCase *const kernels = test_case(suite, "kernels");
    const struct clb_config_table table = clb_built_in_configs();
    for (int i = 0; i < (int)table.count; i++)
        if (table.rows[i].suits.family != CLB_ANY_CPU)
            tcase_add_loop_test(kernels, a_config_compiles, 2 * i,
                                2 * i + (table.rows[i].accuracy == CLB_TF32 ? 1 : 2));
    tcase_add_loop_test(kernels, a_residue_config_compiles, 0,
                        2 * (int)clb_residue_configs().count);
    tcase_add_loop_test(kernels, a_helper_kernel_compiles, 0, sizeof helpers / sizeof *helpers);
    tcase_add_loop_test(kernels, the_lapack_kernels_compile, 0, 2);
    return suite;
}
