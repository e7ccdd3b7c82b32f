/* Timing the kernels, and the file that keeps the result. */
#include "backends/selection/ranking.h"
#include "backends/selection/tuning-file.h"
#include "plain-config.h"
#include "support/support.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const clutil_device_facts card = {.name = "Card", .driver_version = "1.0"};
static const char *folder;

static void make_folder(void)
{
    folder = test_scratch_dir();
}

static FILE *open_file(const char *mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/gemm-tuning.txt", folder);
    FILE *const file = fopen(path, mode);
    ck_assert_ptr_nonnull(file);
    return file;
}

static void write_file(const char *text)
{
    FILE *const file = open_file("w");
    fputs(text, file);
    ck_assert_int_eq(fclose(file), 0);
}

static const char *file_text(void)
{
    static char text[4096];
    FILE *const file = open_file("r");
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

static void assert_ranking(clutil_device_facts device, enum clb_precision precision,
                           const char *expected)
{
    struct clb_tuning tuning;
    ASSERT_OK(clb_tuning_read(&tuning, folder));
    char *ranking = NULL;
    ASSERT_OK(clb_tuning_find(&tuning, &device, precision, &ranking));
    ck_assert_pstr_eq(ranking, expected);
    free(ranking);
    clb_tuning_free(&tuning);
}

/* ---- The file -------------------------------------------------------------------------------- */

START_TEST(a_line_belongs_to_one_type_device_and_driver)
{
    assert_ranking(card, CLB_SINGLE, NULL);
    ASSERT_OK(clb_tuning_store(folder, &card, CLB_SINGLE, "a b"));
    assert_ranking(card, CLB_SINGLE, "a b");
    assert_ranking(card, CLB_DOUBLE, NULL);
    assert_ranking((clutil_device_facts){.name = "Card", .driver_version = "1"}, CLB_SINGLE, NULL);
    assert_ranking((clutil_device_facts){.name = "Car", .driver_version = "1.0"}, CLB_SINGLE, NULL);

    const clutil_device_facts odd = {.name = "Two\nlines | wide", .driver_version = ""};
    ASSERT_OK(clb_tuning_store(folder, &odd, CLB_SINGLE, "c"));
    assert_ranking(odd, CLB_SINGLE, "c");
}
END_TEST

START_TEST(storing_keeps_the_other_lines_of_an_edited_file)
{
    write_file("\xef\xbb\xbf"
               "clutil gemm tuning 1\r\n# a note\r\nfloat | Card | 1.0 |  a b\r\n"
               "half | Other | 2 | z");
    assert_ranking(card, CLB_SINGLE, "a b");
    ASSERT_OK(clb_tuning_store(folder, &card, CLB_SINGLE, "b a"));
    ck_assert_str_eq(file_text(), "clutil gemm tuning 1\n# a note\nhalf | Other | 2 | z\n"
                                  "float | Card | 1.0 | b a\n");
}
END_TEST

static const char *const typed[] = {
    "clutil gemm tuning 1\nfloat | Card | 1.0 |\tcpu-256\tclblast\t\n",
    "clutil gemm tuning 1\nfloat | Card | 1.0 | cpu-256, clblast,\n",
    "clutil gemm tuning 1\nfloat | Card | 1.0 | \"cpu-256\";'clblast' # not cpu-128\n",
    "CLUTIL Gemm Tuning 1\nFloat | CARD | 1.0 | CPU-256 CLBlast\n",
    "\n# a note\n  clutil  gemm\ttuning 1 \n\n\tfloat|Card\t|\t1.0|cpu-256 clblast",
    "clutil gemm tuning 1\rfloat | Card | 1.0 | cpu-256 clblast\r",
    "clutil gemm tuning 1\nfloat\302\240| Card | 1.0 | cpu-256\302\240clblast\n",
};

START_TEST(a_file_reads_the_same_however_it_is_typed)
{
    write_file(typed[_i]);
    assert_ranking(card, CLB_SINGLE, "cpu-256 clblast");
    ASSERT_OK(clb_tuning_store(folder, &card, CLB_SINGLE, "clblast"));
    assert_ranking(card, CLB_SINGLE, "clblast");
}
END_TEST

/* In Turkish, I is not the capital of i. */
START_TEST(the_locale_changes_nothing)
{
    test_set_locale("tr_TR", "ISO-8859-9");
    write_file("CLUTIL GEMM TUNING 1\nfloat | Card | 1.0 | SPLIT-MMA\n");
    assert_ranking(card, CLB_SINGLE, "split-mma");
}
END_TEST

START_TEST(utf16_reads_the_same)
{
    FILE *const file = open_file("w");
    fputs(_i ? "\xfe\xff" : "\xff\xfe", file);
    for (const char *c = typed[0]; *c; c++)
        fwrite(_i ? (char[]){0, *c} : (char[]){*c, 0}, 2, 1, file);
    ck_assert_int_eq(fclose(file), 0);
    assert_ranking(card, CLB_SINGLE, "cpu-256 clblast");
}
END_TEST

static void count_ignored(clutil_log_level level, const char *message, void *count)
{
    (void)level;
    *(int *)count += strstr(message, "is ignored") != NULL && strstr(message, "Bad") != NULL;
    ck_assert_ptr_null(strstr(message, "Good"));
}

START_TEST(a_line_that_can_match_no_device_is_logged)
{
    write_file("clutil gemm tuning 1\n\n # Good\n Double|Good|1.0|clblast\nfloat | Good | 1.0 |\n"
               "float\tBad\t1.0\tclblast\nfloat | Bad | clblast\nsingle | Bad | 1.0 | clblast\n");
    int count = 0;
    const clutil_open_options options = {.size = sizeof options,
                                         .cache_dir = folder,
                                         .logger = count_ignored,
                                         .logger_user = &count};
    clutil_context *const context = clutil_open_with(&options);
    ASSERT_OK(clutil_gemm_set_mode(context, CLUTIL_GEMM_AUTO));
    ASSERT_OK(clutil_close(context));
    ck_assert_int_eq(count, 3);
}
END_TEST

START_TEST(a_damaged_file_is_replaced)
{
    write_file(_i ? "" : "\x01rubbish\nfloat | Card | 1.0 | a\n");
    assert_ranking(card, CLB_SINGLE, NULL);
    ASSERT_OK(clb_tuning_store(folder, &card, CLB_SINGLE, "b"));
    assert_ranking(card, CLB_SINGLE, "b");
}
END_TEST

static const char newer_file[] = "clutil gemm tuning 2\nfloat | Card | 1.0 | a\n";

START_TEST(a_newer_file_is_left_alone)
{
    write_file(newer_file);
    ASSERT_FAILS(clb_tuning_store(folder, &card, CLB_SINGLE, "b"), CLUTIL_ERROR_FILE,
                 "gemm-tuning.txt is from a newer clutil");
    ck_assert_str_eq(file_text(), newer_file);
}
END_TEST

START_TEST(the_folder_is_made_or_the_error_names_it)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/new/newer", folder);
    ASSERT_OK(clb_tuning_store(path, &card, CLB_SINGLE, "a"));

    write_file("");
    snprintf(path, sizeof path, "%s/gemm-tuning.txt/under-a-file", folder);
    ASSERT_FAILS(clb_tuning_store(path, &card, CLB_SINGLE, "a"), CLUTIL_ERROR_FILE, path);
    ASSERT_FAILS(clb_tuning_store(NULL, &card, CLB_SINGLE, "a"), CLUTIL_ERROR_FILE,
                 "CLUTIL_CACHE_DIR");
}
END_TEST

static void *store_own_line(void *name)
{
    const clutil_device_facts device = {.name = name, .driver_version = "1"};
    for (int i = 0; i < 20; i++)
        ASSERT_OK(clb_tuning_store(folder, &device, CLB_SINGLE, i < 19 ? "early" : name));
    return NULL;
}

START_TEST(stores_at_once_lose_nothing)
{
    char names[4][2] = {"a", "b", "c", "d"};
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, store_own_line, names[i]), 0);
    for (size_t i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
    for (size_t i = 0; i < 4; i++)
        assert_ranking((clutil_device_facts){.name = names[i], .driver_version = "1"}, CLB_SINGLE,
                       names[i]);
}
END_TEST

/* ---- Tuning ---------------------------------------------------------------------------------- */

struct heard {
    size_t results, chosen;
    char winner[64], rejected[64];
};

static void hear(const clutil_tune_result *result, void *user)
{
    struct heard *const heard = user;
    ck_assert(result->fault ? result->flops == 0 && !result->chosen : result->flops > 0);
    heard->results++;
    heard->chosen += result->chosen;
    if (result->chosen || result->fault)
        snprintf(result->chosen ? heard->winner : heard->rejected, sizeof heard->winner, "%s",
                 result->kernel);
}

/* The budget keeps the timed products small. */
static clutil_device *open_device(void)
{
    const clutil_open_options options = {
        .size = sizeof options, .memory = "2M", .cache_dir = folder};
    test_context = clutil_open_with(&options);
    ASSERT_OK(clutil_gemm_set_mode(test_context, CLUTIL_GEMM_AUTO));
    return clutil_device_at(test_context, 0);
}

START_TEST(neither_tf32_nor_a_faulty_kernel_wins)
{
    const struct clb_kernel_config rows[] = {
        plain_config("faulty", SKIPS_AN_EDGE, CLB_STRICT),
        plain_config("tf32", SOUND, CLB_TF32),
    };
    const struct clb_traits traits = {.kind = CLUTIL_DEVICE_GPU};
    struct clb_registry *const registry = clb_registry_create(
        open_device(), CLB_SINGLE, &traits, (struct clb_config_table){rows, 2}, NULL);
    ASSERT_HANDLE(registry);

    struct heard heard = {0};
    char *const ranking = clb_rank_kernels(registry, 8, hear, &heard);
    ASSERT_HANDLE(ranking);
    ck_assert_uint_eq(heard.results, 3);
    ck_assert_str_eq(heard.winner, "clblast");
    ck_assert_str_eq(heard.rejected, "faulty");
    ck_assert(strstr(ranking, "tf32") && strstr(ranking, "clblast") && !strstr(ranking, "faulty"));
    free(ranking);
    clb_registry_destroy(registry);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(later_contexts_use_what_the_file_says)
{
    struct heard heard = {0};
    ASSERT_OK(clutil_gemm_tune(open_device(), CLUTIL_FLOAT, hear, &heard));
    ck_assert_uint_ge(heard.results, 2);
    ck_assert_uint_eq(heard.chosen, 1);
    ASSERT_OK(clutil_close(test_context));

    clutil_device *const device = open_device();
    ck_assert_pstr_eq(clutil_gemm_prepare(device, CLUTIL_FLOAT), heard.winner);
    ASSERT_OK(clb_tuning_store(folder, clutil_device_describe(device), CLB_SINGLE, "gone clblast"));
    ASSERT_OK(clutil_close(test_context));

    ck_assert_pstr_eq(clutil_gemm_prepare(open_device(), CLUTIL_FLOAT), "clblast");
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(what_cannot_be_tuned_is_refused_at_once)
{
    write_file(newer_file);
    clutil_device *const device = open_device();
    struct heard heard = {0};
    ASSERT_FAILS(clutil_gemm_tune(device, CLUTIL_FLOAT, hear, &heard), CLUTIL_ERROR_FILE, "newer");
    ASSERT_FAILS(clutil_gemm_tune(device, CLUTIL_COMPLEX_FLOAT, hear, &heard), CLUTIL_ERROR_FILE,
                 "newer");
    ASSERT_FAILS(clutil_gemm_tune(device, CLUTIL_HALF, hear, &heard), CLUTIL_ERROR_ARGUMENT,
                 "CLUTIL_FLOAT");
    ck_assert_uint_eq(heard.results, 0);
    ASSERT_HANDLE(clutil_gemm_prepare(device, CLUTIL_FLOAT)); /* untuned */
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("tuning");
    TCase *const file = test_case(suite, "file");
    tcase_add_checked_fixture(file, make_folder, NULL);
    tcase_add_test(file, a_line_belongs_to_one_type_device_and_driver);
    tcase_add_test(file, storing_keeps_the_other_lines_of_an_edited_file);
    tcase_add_loop_test(file, a_file_reads_the_same_however_it_is_typed, 0,
                        sizeof typed / sizeof *typed);
    tcase_add_test(file, the_locale_changes_nothing);
    tcase_add_loop_test(file, utf16_reads_the_same, 0, 2);
    tcase_add_test(file, a_line_that_can_match_no_device_is_logged);
    tcase_add_loop_test(file, a_damaged_file_is_replaced, 0, 2);
    tcase_add_test(file, a_newer_file_is_left_alone);
    tcase_add_test(file, the_folder_is_made_or_the_error_names_it);
    tcase_add_test(file, stores_at_once_lose_nothing);

    TCase *const timing = test_case(suite, "timing");
    tcase_add_checked_fixture(timing, make_folder, NULL);
    tcase_add_test(timing, neither_tf32_nor_a_faulty_kernel_wins);
    tcase_add_test(timing, later_contexts_use_what_the_file_says);
    tcase_add_test(timing, what_cannot_be_tuned_is_refused_at_once);
    return suite;
}
