#include "support.h"

#include <ftw.h>
#include <limits.h>
#include <locale.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16, SCRATCH_DIRS = 16, EXIT_SKIPPED = 77 };

static char scratch_root[PATH_MAX / 2];
static int *skipped; /* shared with the processes that run the tests */

/* scripts/common.sh reads this line. */
void test_report_skip(int iteration, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("SKIPPED %s[%d]: ", tcase_name(), iteration);
    vprintf(format, arguments); // NOLINT(*valist.Uninitialized)
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
    ++*skipped;
}

const char *test_scratch_dir(void)
{
    static char paths[SCRATCH_DIRS][PATH_MAX];
    static size_t made;

    char *path = paths[made++ % SCRATCH_DIRS];
    snprintf(path, PATH_MAX, "%s/XXXXXX", scratch_root);
    ck_assert_ptr_nonnull(mkdtemp(path));
    return path;
}

size_t test_setting(const char *variable, size_t fallback)
{
    const char *text = getenv(variable);
    return text && *text ? (size_t)strtoull(text, NULL, 0) : fallback;
}

bool test_is_pocl(const clutil_device_facts *facts)
{
    return strcmp(facts->platform, "Portable Computing Language") == 0;
}

bool test_use_two_pocl_devices(void)
{
    ck_assert_int_eq(setenv("POCL_DEVICES", "pthread pthread", 1), 0);
    clutil_context *const context = clutil_open("0");
    ASSERT_HANDLE(context);
    const bool pocl = test_is_pocl(clutil_device_describe(clutil_device_at(context, 0)));
    ASSERT_OK(clutil_close(context));
    return pocl;
}

void test_run(const char *const *command)
{
    pid_t child = 0;
    int outcome = 0;
    ck_assert_msg(posix_spawnp(&child, command[0], NULL, NULL, (char *const *)command, environ) ==
                      0,
                  "this test needs %s", command[0]);
    ck_assert_msg(waitpid(child, &outcome, 0) == child && outcome == 0, "%s failed", command[0]);
}

void test_set_locale(const char *name, const char *charset)
{
    const char *const folder = test_scratch_dir();
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/test", folder);
    test_run((const char *[]){"localedef", "-i", name, "-f", charset, path, NULL});
    ck_assert(setenv("LOCPATH", folder, 1) == 0 && setlocale(LC_ALL, "test"));
    ck_assert_int_eq(unsetenv("LOCPATH"), 0);
}

TCase *test_case(Suite *suite, const char *name)
{
    TCase *added = tcase_create(name);
    suite_add_tcase(suite, added);
    return added;
}

TCase *test_sweep(TCase *added)
{
    tcase_set_tags(added, "sweep");
    return added;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

int main(void)
{
    skipped =
        mmap(NULL, sizeof *skipped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (skipped == MAP_FAILED) {
        perror("mmap");
        return EXIT_FAILURE;
    }
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch_root, sizeof scratch_root, "%s/clutil-test-XXXXXX",
             temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch_root)) {
        perror(scratch_root);
        return EXIT_FAILURE;
    }
    /* A suite run by hand keeps out of the user's cache too. */
    setenv("CLUTIL_CACHE_DIR", scratch_root, 0);
    /* Long enough for cold compiles on a busy machine: the timeout is only there to end a hang. */
    setenv("CK_DEFAULT_TIMEOUT", "240", 0);

    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    const int run = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);
    srunner_free(runner);

    nftw(scratch_root, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    if (run == 0 || failed > 0)
        return EXIT_FAILURE;
    return *skipped == run ? EXIT_SKIPPED : EXIT_SUCCESS;
}
