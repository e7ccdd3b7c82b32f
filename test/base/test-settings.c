/* Options and variables, as people type them. */
#include "support/support.h"

#include "base/log.h"
#include "base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct clu_settings settings;

static void forget_settings(void)
{
    clu_settings_free(&settings);
}

static void clear_environment(void)
{
    ck_assert_int_eq(clearenv(), 0);
}

static clutil_status read_with(const char *variable, const char *value)
{
    forget_settings();
    ck_assert_int_eq(setenv(variable, value, 1), 0);
    return clu_settings_read(&settings, NULL);
}

START_TEST(blank_variables_are_unset)
{
    static const char *const variables[] = {"CLUTIL_DEVICES",   "CLUTIL_MEMORY", "CLUTIL_TRACE",
                                            "CLUTIL_CACHE_DIR", "CLUTIL_LOG",    "HOME"};
    for (size_t i = 0; i < CLU_LENGTH(variables); i++)
        ASSERT_OK(read_with(variables[i], _i ? " \t" : ""));
    ck_assert(!settings.devices && !settings.cache_dir && !settings.logger);
    ck_assert(!settings.trace && !settings.trace_path);
    ck_assert(settings.memory_bytes == 0 && settings.memory_share == 0);
}
END_TEST

static const struct {
    const char *text;
    size_t bytes;
    double share;
} budgets[] = {
    {"512M", 512 * CLU_MIB, 0},
    {"512MB", 512 * CLU_MIB, 0},
    {" 2 GiB ", 2048 * CLU_MIB, 0},
    {"1.5g", 1536 * CLU_MIB, 0},
    {".5 kb", 512, 0},
    {"0.0009765625T", 1024 * CLU_MIB, 0},
    {"1000001", 1000001, 0},
    {"64 B", 64, 0},
    {"3Mi", 3 * CLU_MIB, 0},
    {"80%", 0, 0.8},
    {"12.5 %", 0, 0.125},
    {"100%", 0, 1},
};

START_TEST(budgets_are_read)
{
    ASSERT_OK(read_with("CLUTIL_MEMORY", budgets[_i].text));
    ck_assert_uint_eq(settings.memory_bytes, budgets[_i].bytes);
    ck_assert_double_eq_tol(settings.memory_share, budgets[_i].share, 1e-15);
}
END_TEST

static const struct {
    const char *variable, *value;
} unreadable[] = {
    {"CLUTIL_MEMORY", "0"},         {"CLUTIL_MEMORY", "0G"},
    {"CLUTIL_MEMORY", "0%"},        {"CLUTIL_MEMORY", "0.0001K"},
    {"CLUTIL_MEMORY", "-1G"},       {"CLUTIL_MEMORY", "100.1%"},
    {"CLUTIL_MEMORY", "16777216T"}, {"CLUTIL_MEMORY", "18446744073709551617"},
    {"CLUTIL_MEMORY", "1,5G"},      {"CLUTIL_MEMORY", "1.5"},
    {"CLUTIL_MEMORY", "1e9"},       {"CLUTIL_MEMORY", "nan"},
    {"CLUTIL_MEMORY", ".G"},        {"CLUTIL_MEMORY", "2 GiBs"},
    {"CLUTIL_TRACE", "1"},          {"CLUTIL_TRACE", "trace.svg.png"},
    {"CLUTIL_TRACE", "json"},       {"CLUTIL_LOG", "information"},
};

START_TEST(unreadable_values_are_named)
{
    char words[80];
    snprintf(words, sizeof words, "%s is \"%s\"", unreadable[_i].variable, unreadable[_i].value);
    ASSERT_OK(read_with("CLUTIL_DEVICES", "cpu"));
    ASSERT_FAILS(read_with(unreadable[_i].variable, unreadable[_i].value), CLUTIL_ERROR_SETTING,
                 words);
    ck_assert_ptr_null(settings.devices);
}
END_TEST

static void count_message(clutil_log_level level, const char *message, void *user)
{
    *(int *)user += level == CLUTIL_LOG_DEBUG && strcmp(message, "detail 7") == 0;
}

START_TEST(options_come_before_variables)
{
    ASSERT_OK(read_with("CLUTIL_CACHE_DIR", "/variable"));
    ASSERT_OK(read_with("CLUTIL_DEVICES", " gpu "));
    ck_assert_str_eq(settings.devices, "gpu");
    ck_assert_str_eq(settings.devices_origin, "CLUTIL_DEVICES");
    ASSERT_FAILS(read_with("CLUTIL_MEMORY", "lots"), CLUTIL_ERROR_SETTING, "lots");

    int messages = 0;
    clutil_open_options options = {sizeof options, "cpu",         "1K",      "/option",
                                   true,           count_message, &messages, NULL};
    ASSERT_OK(clu_settings_read(&settings, &options));
    ck_assert_str_eq(settings.devices, "cpu");
    ck_assert_str_eq(settings.devices_origin, "the device selection");
    ck_assert_uint_eq(settings.memory_bytes, 1024);
    ck_assert_str_eq(settings.cache_dir, "/option");
    ck_assert(settings.trace && !settings.trace_path);
    clu_log(&settings, CLUTIL_LOG_DEBUG, "detail %d", 7);
    ck_assert_int_eq(messages, 1);

    forget_settings();
    options.memory = "some";
    ASSERT_FAILS(clu_settings_read(&settings, &options), CLUTIL_ERROR_SETTING,
                 "clutil_open_options.memory is \"some\"");
}
END_TEST

START_TEST(a_trace_file_turns_the_trace_on)
{
    const char *const path = _i ? "My Runs/First.JSON" : "a.Svg";
    ASSERT_OK(read_with("CLUTIL_TRACE", path));
    ck_assert(settings.trace);
    ck_assert_str_eq(settings.trace_path, path);
    ck_assert_int_eq(clu_trace_format_of(path), _i ? CLU_TRACE_JSON : CLU_TRACE_SVG);
}
END_TEST

START_TEST(the_cache_has_three_places)
{
    ASSERT_OK(read_with("HOME", "/home/user"));
    ck_assert_str_eq(settings.cache_dir, "/home/user/.cache/clutil");
    ASSERT_OK(read_with("XDG_CACHE_HOME", "relative"));
    ck_assert_str_eq(settings.cache_dir, "/home/user/.cache/clutil");
    ASSERT_OK(read_with("XDG_CACHE_HOME", "/caches"));
    ck_assert_str_eq(settings.cache_dir, "/caches/clutil");
    ASSERT_OK(read_with("CLUTIL_CACHE_DIR", "My Cache"));
    ck_assert_str_eq(settings.cache_dir, "My Cache");
}
END_TEST

START_TEST(a_tilde_is_the_home_folder)
{
    ASSERT_FAILS(read_with("CLUTIL_CACHE_DIR", "~/c"), CLUTIL_ERROR_SETTING, "HOME is not set");
    ASSERT_OK(read_with("HOME", "/home/user"));
    ck_assert_str_eq(settings.cache_dir, "/home/user/c");
    ASSERT_OK(read_with("CLUTIL_CACHE_DIR", "~"));
    ck_assert_str_eq(settings.cache_dir, "/home/user");
    ASSERT_OK(read_with("CLUTIL_TRACE", "~/a~b.svg"));
    ck_assert_str_eq(settings.trace_path, "/home/user/a~b.svg");
    ASSERT_FAILS(read_with("CLUTIL_CACHE_DIR", "~other/c"), CLUTIL_ERROR_SETTING, "the full path");
}
END_TEST

/* Turkish has a decimal comma, and its I is not the capital of i. */
START_TEST(the_locale_changes_nothing)
{
    test_set_locale("tr_TR", "ISO-8859-9");
    ASSERT_OK(read_with("CLUTIL_LOG", "INFO"));
    ASSERT_OK(read_with("CLUTIL_MEMORY", "1.5 GIB"));
    ck_assert(settings.log_level == CLUTIL_LOG_INFO && settings.memory_bytes == 1536 * CLU_MIB);
}
END_TEST

static const struct {
    const char *level, *output;
} logs[] = {
    {"Off", ""},
    {" INFO", "clutil: news\n"},
    {"debug", "clutil: news\nclutil: detail\n"},
};

START_TEST(the_log_goes_to_stderr)
{
    FILE *const capture = tmpfile();
    const int original = dup(STDERR_FILENO);
    ck_assert(capture && original >= 0);
    ASSERT_OK(read_with("CLUTIL_LOG", logs[_i].level));
    dup2(fileno(capture), STDERR_FILENO);
    clu_log(&settings, CLUTIL_LOG_INFO, "news");
    clu_log(&settings, CLUTIL_LOG_DEBUG, "detail");
    dup2(original, STDERR_FILENO);
    close(original);

    char output[64] = "";
    ck_assert_int_ge(pread(fileno(capture), output, sizeof output - 1, 0), 0);
    ck_assert_str_eq(output, logs[_i].output);
    fclose(capture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("settings");
    TCase *const tests = test_case(suite, "reading");
    tcase_add_checked_fixture(tests, clear_environment, forget_settings);
    tcase_add_loop_test(tests, blank_variables_are_unset, 0, 2);
    tcase_add_loop_test(tests, budgets_are_read, 0, CLU_LENGTH(budgets));
    tcase_add_loop_test(tests, unreadable_values_are_named, 0, CLU_LENGTH(unreadable));
    tcase_add_test(tests, options_come_before_variables);
    tcase_add_loop_test(tests, a_trace_file_turns_the_trace_on, 0, 2);
    tcase_add_test(tests, the_cache_has_three_places);
    tcase_add_test(tests, a_tilde_is_the_home_folder);
    tcase_add_test(tests, the_locale_changes_nothing);
    tcase_add_loop_test(tests, the_log_goes_to_stderr, 0, CLU_LENGTH(logs));
    return suite;
}
