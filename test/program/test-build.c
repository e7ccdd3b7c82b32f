/* Kernel files, their includes, options, and what a failed build says. */
#include "base/numbers.h"
#include "program/compile.h"
#include "program/directives.h"
#include "support/builds.h"

#include <sys/stat.h>
#include <unistd.h>

#define MARK "\xEF\xBB\xBF"

static clutil_status try_build(struct clu_source source)
{
    struct clu_build build = {0};
    const clutil_status status = test_build(&build, source);
    ck_assert(status == CLUTIL_OK || (!build.program && !build.kernels));
    clu_build_free(&build);
    return status;
}

static clutil_status try_file(const char *path)
{
    return try_build((struct clu_source){.path = path});
}

static clutil_status try_options(const char *options)
{
    return try_build((struct clu_source){.text = ANSWER("1"), .options = options});
}

START_TEST(line_ends_and_marks_do_not_matter)
{
    static const char *const texts[][2] = {
        {"#include \"a.h\"\r\n#define B \\\r\n 1\r\n" ANSWER("A + B + __LINE__") "\r\n",
         "// two\r\n#define A \\\r\n 2\r\n"},
        {"#include \"a.h\"\r#define B \\\r 1\r" ANSWER("A + B + __LINE__") "\r",
         "// two\r#define A \\\r 2\r"},
        {MARK "#include \"a.h\"\n#define B 1\n\n" ANSWER("A + B + __LINE__") " // no line end",
         MARK "#define A 2"},
    };
    for (size_t i = 0; i < CLU_LENGTH(texts); i++) {
        test_write_file("src/k.cl", texts[i][0]);
        test_write_file("src/a.h", texts[i][1]);
        ck_assert_int_eq(test_answer_of_file("src/k.cl", "-Werror"), 7);
    }
}
END_TEST

START_TEST(paths_may_have_any_characters)
{
    static const char *const options[] = {"-I \"my lib\"", "-I'my lib' -I missing", "-Imy\\ lib"};
    const char *const path = "Zoë's \"best\" <kernels>/my kernel.cl";
    test_write_file(path, "#include \"sub dir/a.h\"\n" ANSWER("B + C"));
    test_write_file("Zoë's \"best\" <kernels>/sub dir/a.h", "#include \"b.h\"\n#include <c.h>\n");
    test_write_file("Zoë's \"best\" <kernels>/b.h", "#define B 3\n");
    test_write_file("my lib/c.h", "#define C 4\n");
    for (size_t i = 0; i < CLU_LENGTH(options); i++)
        ck_assert_int_eq(test_answer_of_file(path, options[i]), 7);

    test_write_file("my lib/c.h", "\n#error broken\n");
    ASSERT_FAILS(try_build((struct clu_source){.path = path, .options = options[0]}),
                 CLUTIL_ERROR_BUILD, "/my lib/c.h:2:");
}
END_TEST

START_TEST(includes_follow_the_rules_of_c)
{
    test_write_file("src/k.cl", "#include \"a.h\"\n#include \"a.h\"\n" ANSWER("a() + B"));
    test_write_file("src/a.h",
                    "#pragma once\n#include \"../src/b.h\"\nint a(void) { return 3; }\n");
    test_write_file("src/b.h", "#ifndef B\n#define B 4\n#include \"../src/a.h\"\n#endif\n");
    test_write_file("a.h", "#error the working directory comes after the file's own folder\n");
    ck_assert_int_eq(test_answer_of_file("src/k.cl", NULL), 7);
    ck_assert_uint_eq(test_logged("stored"), 1);
}
END_TEST

START_TEST(only_real_include_lines_are_found)
{
    const char *cursor = "// #include \"no\" \\\n#include \"no\"\n"
                         "/*\n#include \"no\"\n*/\n"
                         "char *s = \"/*\", c = '\"';\n"
                         " /* */ # /* */ include \\\n <a//b.h> // it's\n"
                         "#error don't\n"
                         "#include\"c.h\"\n"
                         "#include NAME\n";
    struct clu_include include;
    ck_assert(clu_next_include(&cursor, &include) && include.length == 6);
    ck_assert_mem_eq(include.name, "a//b.h", 6);
    ck_assert(clu_next_include(&cursor, &include) && include.length == 3);
    ck_assert_mem_eq(include.name, "c.h", 3);
    ck_assert(clu_next_include(&cursor, &include) && !include.name);
    ck_assert(!clu_next_include(&cursor, &include));
}
END_TEST

START_TEST(what_is_no_kernel_file_is_refused)
{
    test_write_file("folder/wide.cl", "\xFF\xFEk");
    test_write_file("zeros.cl", "k");
    ck_assert_int_eq(truncate("zeros.cl", 2), 0);
    ck_assert_int_eq(mkfifo("pipe.cl", S_IRWXU), 0);
    ASSERT_FAILS(try_file("folder/wide.cl"), CLUTIL_ERROR_FILE, "it is UTF-16");
    ASSERT_FAILS(try_file("zeros.cl"), CLUTIL_ERROR_FILE, "zero bytes");
    ASSERT_FAILS(try_file("folder"), CLUTIL_ERROR_FILE, "it is a folder");
    ASSERT_FAILS(try_file("pipe.cl"), CLUTIL_ERROR_FILE, "not a regular file");
    ASSERT_FAILS(try_file("missing.cl"), CLUTIL_ERROR_FILE, "\"missing.cl\": No such file");
    test_write_file("empty.cl", "");
    ASSERT_OK(try_file("empty.cl"));
}
END_TEST

START_TEST(nvidias_log_gets_the_users_file_and_line)
{
    const char log[] = "<kernel>:5:46: error\n<kernel>:1:1: note <kernel>:";
    struct clu_bytes plain = {0}, prefixed = {0};
    clu_print_own_lines(log, &(struct clu_source){.path = "k.cl"}, &plain);
    ck_assert_str_eq(clu_bytes_string(&plain), "k.cl:3:46: error\n<kernel>:1:1: note <kernel>:");
    clu_print_own_lines(log, &(struct clu_source){.name = "mine", .prelude = "a\nb\n"}, &prefixed);
    ck_assert_str_eq(clu_bytes_string(&prefixed), "mine:1:46: error\n<kernel>:1:1: note <kernel>:");
    clu_bytes_free(&plain);
    clu_bytes_free(&prefixed);
}
END_TEST

START_TEST(an_error_names_the_users_file_and_line)
{
    test_write_file("my src/a.h", "\n\n\n\n");
    test_write_file("my src/k.cl", "#include \"a.h\"\r\n\r\n" ANSWER("first") "\r\nsecond;");
    ASSERT_FAILS(try_file("my src/k.cl"), CLUTIL_ERROR_BUILD, "my src/k.cl:3:");
    ck_assert_ptr_nonnull(strstr(clutil_last_error(), "my src/k.cl:4:"));
    ck_assert_ptr_nonnull(strstr(clutil_last_error(), test_device.facts.name));
    ASSERT_FAILS(try_build((struct clu_source){.text = "\n#include \"gone.h\"", .name = "mine"}),
                 CLUTIL_ERROR_BUILD, "mine:2:");
}
END_TEST

START_TEST(bad_options_are_named)
{
    ASSERT_FAILS(try_options("-cl-no-such"), CLUTIL_ERROR_BUILD, "options \"-cl-no-such\"");
    ASSERT_FAILS(try_options("-w -I"), CLUTIL_ERROR_BUILD, "-I lacks a folder");
    ASSERT_FAILS(try_options("-D "), CLUTIL_ERROR_BUILD, "-D lacks a name");
    ASSERT_FAILS(try_options("-I \"my lib"), CLUTIL_ERROR_BUILD, "a quote is not closed");
    const struct clu_source source = {.text = ANSWER("A + B"), .options = " -D A=3\n\t-DB=4 "};
    ck_assert_int_eq(test_answer(source), 7);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("build");
    TCase *const files = test_case_with_device(suite, "files");
    tcase_add_test(files, line_ends_and_marks_do_not_matter);
    tcase_add_test(files, paths_may_have_any_characters);
    tcase_add_test(files, includes_follow_the_rules_of_c);
    tcase_add_test(files, what_is_no_kernel_file_is_refused);
    tcase_add_test(files, an_error_names_the_users_file_and_line);
    tcase_add_test(files, nvidias_log_gets_the_users_file_and_line);
    tcase_add_test(files, bad_options_are_named);
    tcase_add_test(test_case(suite, "directives"), only_real_include_lines_are_found);
    return suite;
}
