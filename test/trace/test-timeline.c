/* The trace's figures and files, from spans whose times are made up. */
#include "support/support.h"

#include "base/escape.h"
#include "base/numbers.h"
#include "trace/timeline.h"

#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#define AWKWARD "\"a\" <b>]]> & \\ ' \t\n\x01 \xc3\xa9 \xff \xed\xa0\x80 \xef\xbf\xbf \xe2\x82"
#define REPLACED "\xef\xbf\xbd"

static const struct clu_hardware devices[] = {{.index = 0, .facts.name = "plain"},
                                              {.index = 1, .facts.name = AWKWARD}};
static struct clu_trace *trace;
static char path[PATH_MAX], *written;

static void create_trace(void)
{
    trace = clu_trace_create(devices, CLU_LENGTH(devices));
    ASSERT_HANDLE(trace);
}

static void destroy_trace(void)
{
    clu_trace_destroy(trace);
    free(written);
    written = NULL;
}

/* Times are in milliseconds. Each span has 100 bytes. */
static void record(const char *label, size_t device, unsigned track, enum clu_activity activity,
                   clu_time start, clu_time end)
{
    const clu_time epoch = 86400 * CLU_SECOND;
    const struct clu_span span = {label,
                                  device,
                                  track,
                                  activity,
                                  epoch + start * CLU_MILLISECOND,
                                  epoch + end * CLU_MILLISECOND,
                                  100,
                                  false};
    clu_trace_record(trace, &span);
}

static clutil_trace_figures measure(const struct clu_hardware *device)
{
    clutil_trace_figures figures = {.size = sizeof figures};
    ASSERT_OK(clu_trace_measure(trace, device, &figures));
    ck_assert_uint_eq(figures.size, sizeof figures);
    return figures;
}

static void name_file(const char *name)
{
    snprintf(path, sizeof path, "%s/%s", test_scratch_dir(), name);
}

/* Leaves the file's name in `path`, and its text in `written`. */
static void write_trace(const char *name)
{
    name_file(name);
    ASSERT_OK(clu_trace_write(trace, path));
    FILE *const file = fopen(path, "r");
    size_t room = 0;
    free(written);
    written = NULL;
    ck_assert(file && getdelim(&written, &room, '\0', file) > 0);
    fclose(file);
}

static size_t occurrences(const char *words)
{
    const char *const end = written + strlen(written);
    const size_t length = strlen(words);
    size_t count = 0;
    for (const char *at = written; at + length <= end; at++)
        count += *at == *words && memcmp(at, words, length) == 0;
    return count;
}

static void assert_both_files_parse(void)
{
    static const char json[] = "import json, sys; json.load(open(sys.argv[1], encoding='utf-8'), "
                               "parse_constant=sys.exit)";
    static const char xml[] = "import sys, xml.dom.minidom as dom; dom.parse(sys.argv[1])";
    write_trace("trace.JSON");
    test_run((const char *[]){"python3", "-c", json, path, NULL});
    write_trace("trace.svg");
    test_run((const char *[]){"python3", "-c", xml, path, NULL});
    ck_assert_uint_eq(occurrences("nan") + occurrences("inf"), 0);
}

static void record_pipeline(void)
{
    record("get", 0, 2, CLU_ACTIVITY_DOWNLOAD, 45, 60);
    record("second", 0, 1, CLU_ACTIVITY_COMPUTE, 20, 50);
    record("first", 0, 0, CLU_ACTIVITY_COMPUTE, 10, 30);
    record("put", 0, CLU_TRACK_STAGED_UP, CLU_ACTIVITY_UPLOAD, 0, 15);
    record("put", 0, CLU_TRACK_STAGED_UP, CLU_ACTIVITY_UPLOAD, 5, 10);
    record("fill", 0, CLU_TRACK_FIRST_AUTO, CLU_ACTIVITY_MEMORY, 70, 80);
    record("put", 1, 0, CLU_ACTIVITY_UPLOAD, 20, 30); /* under the other device's compute */
    record("call", CLU_TRACE_HOST, 0, CLU_ACTIVITY_HOST, 90, 100);
}

#define ASSERT_NEAR(a, b) ck_assert_double_eq_tol(a, b, 1e-12)

START_TEST(figures_count_shared_time_once)
{
    record_pipeline();
    const clutil_trace_figures first = measure(&devices[0]), all = measure(NULL);
    ck_assert(first.commands == 6 && first.bytes_to_device == 200);
    ck_assert_uint_eq(first.bytes_from_device, 100);
    ASSERT_NEAR(first.span_seconds, 0.080);
    ASSERT_NEAR(first.busy_seconds, 0.070);
    ASSERT_NEAR(first.compute_seconds, 0.040);
    ASSERT_NEAR(first.transfer_seconds, 0.030);
    ASSERT_NEAR(first.hidden_share, 10.0 / 30);
    ASSERT_NEAR(measure(&devices[1]).span_seconds, 0.010);
    ASSERT_NEAR(measure(&devices[1]).hidden_share, 0);
    ck_assert(all.commands == 8 && all.bytes_to_device == 300 && all.dropped == 0);
    ASSERT_NEAR(all.span_seconds, 0.100);
    ASSERT_NEAR(all.busy_seconds, 0.080);
    ASSERT_NEAR(all.hidden_share, 10.0 / 40);
}
END_TEST

START_TEST(traces_without_duration_are_valid)
{
    if (_i)
        record(NULL, 0, 0, CLU_ACTIVITY_UPLOAD, 5, 4);
    ASSERT_NEAR(measure(NULL).span_seconds, 0);
    ASSERT_NEAR(measure(NULL).hidden_share, 0);
    assert_both_files_parse();
}
END_TEST

START_TEST(a_failed_transfer_is_marked_and_moves_nothing)
{
    clu_trace_record(trace, &(struct clu_span){"put", 0, 0, CLU_ACTIVITY_UPLOAD, 1, 2, 64, true});
    ck_assert(measure(NULL).commands == 1 && measure(NULL).bytes_to_device == 0);
    write_trace("trace.json");
    ck_assert_uint_eq(occurrences("\"failed\":true"), 1);
    write_trace("trace.svg");
    ck_assert_uint_eq(occurrences("put (failed)"), 1);
}
END_TEST

START_TEST(files_show_tracks_and_figures)
{
    record_pipeline();
    write_trace("trace.json");
    ck_assert(occurrences("process_name") == 3 && occurrences("thread_name") == 8);
    ck_assert(occurrences("\"ph\":\"X\"") == 8 && occurrences("staged up (row 2)") == 1);
    ck_assert_uint_eq(occurrences("\"ts\":45000.000,\"cat\":\"download\",\"name\":\"get\","
                                  "\"args\":{\"bytes\":100},\"dur\":15000.000"),
                      1);
    write_trace("trace.svg");
    ck_assert(occurrences("class=\"track\"") == 7 && occurrences("<title>") == 8);
    ck_assert(occurrences(">auto 0<") == 1 && occurrences(">25%<") == 1);
    ck_assert_uint_eq(occurrences("transfers 30 ms, 33% hidden; 200 B up, 100 B down"), 1);
}
END_TEST

START_TEST(deep_overlap_loses_no_span)
{
    for (clu_time i = 0; i < CLU_TRACK_ROWS + 9; i++)
        record("deep", 0, 0, CLU_ACTIVITY_COMPUTE, i, 100 + i);
    record("later", 0, 0, CLU_ACTIVITY_COMPUTE, 100, 101);
    write_trace("trace.json");
    ck_assert_uint_eq(occurrences("\"ph\":\"X\""), CLU_TRACK_ROWS);
    ck_assert_uint_eq(occurrences("\"ph\":\"X\",\"pid\":1,\"tid\":4,"), 2);
    ck_assert(occurrences("\"ph\":\"b\"") == 10 && occurrences("\"ph\":\"e\"") == 10);
    assert_both_files_parse();
}
END_TEST

START_TEST(a_full_trace_counts_what_it_drops)
{
    for (clu_time i = 0; i < CLU_MAX_SPANS + 5; i++) {
        char label[32];
        snprintf(label, sizeof label, "step %d", (int)i);
        record(label, 1, 0, CLU_ACTIVITY_COMPUTE, 2 * i, 2 * i + 1);
    }
    const clutil_trace_figures figures = measure(&devices[1]);
    ck_assert(figures.commands == CLU_MAX_SPANS && figures.dropped == 5);
    write_trace("trace.svg");
    ck_assert(strlen(written) < 100000 && occurrences("5 more were dropped") == 1);
    write_trace("trace.json");
    ck_assert_uint_eq(occurrences("5 more commands were dropped"), 1);
    ck_assert_uint_eq(occurrences("\"name\":\"compute\""), CLU_MAX_SPANS - CLU_MAX_LABELS);

    clu_trace_clear(trace);
    record("afresh", 0, 0, CLU_ACTIVITY_COMPUTE, 0, 1);
    ck_assert(measure(NULL).commands == 1 && measure(NULL).dropped == 0);
    write_trace("trace.json");
    ck_assert_uint_eq(occurrences("afresh"), 1);
}
END_TEST

START_TEST(long_labels_are_cut_between_characters)
{
    static struct clu_labels labels;
    char label[2 * CLU_LONGEST_LABEL + 1] = "";
    for (size_t i = 0; i + 1 < sizeof label; i++)
        label[i] = "\xc3\xa9"[i % 2];
    const clu_label kept = clu_labels_intern(&labels, label);
    ck_assert_uint_eq(strlen(&labels.text[kept]), CLU_LONGEST_LABEL - 1);
    ck_assert_uint_eq(clu_labels_intern(&labels, label), kept);
    ck_assert_uint_ne(clu_labels_intern(&labels, "\xc3\xa9"), kept);
}
END_TEST

static const struct {
    enum clu_dialect dialect;
    const char *text, *escaped;
} escapes[] = {
    {CLU_DIALECT_JSON, "\"<\\&\n\x1b", "\\\"<\\\\&\\u000a\\u001b"},
    {CLU_DIALECT_XML, "\"<\\&'>\n\x1b", "&quot;&lt;\\&amp;&apos;&gt;&#10;\xe2\x90\x9b"},
    {CLU_DIALECT_DOT, "\"<\\&\n\x1b", "\\\"<\\\\&amp;\\n\xe2\x90\x9b"},
    {CLU_DIALECT_XML, "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80",
     "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"},
    {CLU_DIALECT_JSON, "\xe9\"", REPLACED "\\\""},
    {CLU_DIALECT_JSON, "\xc0\x80", REPLACED REPLACED},
    {CLU_DIALECT_JSON, "\xf4\x90\x80\x80", REPLACED REPLACED REPLACED REPLACED},
};

START_TEST(text_is_escaped)
{
    char text[64] = "";
    FILE *const file = fmemopen(text, sizeof text, "w");
    ck_assert_ptr_nonnull(file);
    clu_write_escaped(file, escapes[_i].text, escapes[_i].dialect);
    fclose(file);
    ck_assert_str_eq(text, escapes[_i].escaped);
}
END_TEST

START_TEST(any_name_gives_valid_files)
{
    record(AWKWARD, 1, 0, CLU_ACTIVITY_COMPUTE, 0, 1);
    for (int c = 1; c <= UCHAR_MAX; c++)
        record((char[]){(char)c, (char)0x80, '\0'}, 0, 0, CLU_ACTIVITY_COMPUTE, 0, 1);
    assert_both_files_parse();
    ck_assert_uint_eq(occurrences("&quot;a&quot; &lt;b&gt;"), 3); /* heading, bar and tooltip */
}
END_TEST

START_TEST(numbers_ignore_the_locale)
{
    test_set_locale("de_DE", "ISO-8859-1");
    record_pipeline();
    assert_both_files_parse();
    ck_assert_uint_gt(occurrences("x=\"120.00\""), 0);
    ck_assert_str_eq(localeconv()->decimal_point, ",");
}
END_TEST

START_TEST(write_errors_name_the_file)
{
    record_pipeline();
    name_file(_i ? "missing/trace.json" : "missing/trace.svg");
    ASSERT_FAILS(clu_trace_write(trace, path), CLUTIL_ERROR_FILE, path);
    name_file(_i ? "full.json" : "full.svg");
    ck_assert_int_eq(symlink("/dev/full", path), 0);
    ASSERT_FAILS(clu_trace_write(trace, path), CLUTIL_ERROR_FILE, "No space left");
    name_file("trace.png");
    ASSERT_FAILS(clu_trace_write(trace, _i ? path : NULL), CLUTIL_ERROR_ARGUMENT, ".json or .svg");
    ck_assert_uint_eq(measure(NULL).commands, 8);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("timeline");
    TCase *const tests = test_case(suite, "made-up spans");
    tcase_add_checked_fixture(tests, create_trace, destroy_trace);
    tcase_add_test(tests, figures_count_shared_time_once);
    tcase_add_loop_test(tests, traces_without_duration_are_valid, 0, 2);
    tcase_add_test(tests, a_failed_transfer_is_marked_and_moves_nothing);
    tcase_add_test(tests, files_show_tracks_and_figures);
    tcase_add_test(tests, deep_overlap_loses_no_span);
    tcase_add_test(tests, a_full_trace_counts_what_it_drops);
    tcase_add_test(tests, long_labels_are_cut_between_characters);
    tcase_add_loop_test(tests, text_is_escaped, 0, CLU_LENGTH(escapes));
    tcase_add_test(tests, any_name_gives_valid_files);
    tcase_add_test(tests, numbers_ignore_the_locale);
    tcase_add_loop_test(tests, write_errors_name_the_file, 0, 2);
    return suite;
}
