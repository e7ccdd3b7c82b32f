/* The disk cache never gives a stale program, and no trouble with it fails a build. */
#include "base/numbers.h"
#include "program/cache.h"
#include "program/entry.h"
#include "program/source.h"
#include "support/builds.h"

#include <glob.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

enum outcome { COMPILED, LOADED };

static const struct clu_source seven = {.text = ANSWER("7"), .name = "seven"};

#define EXPECT(source, answer, outcome)                                                            \
    do {                                                                                           \
        ck_assert_int_eq(test_answer(source), answer);                                             \
        ck_assert_uint_eq(test_logged("loaded from the cache"), (outcome) == LOADED);              \
    } while (0)

static size_t count_files(const char *pattern)
{
    glob_t found = {0};
    const size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

/* Where a source's entry goes, and under what key. */
struct place {
    struct clu_digest key;
    char path[128];
};

static struct place place_of(const struct clu_source *source)
{
    struct clu_unit unit;
    ASSERT_OK(clu_unit_prepare(&unit, source, &test_device, &test_settings));
    struct place place = {.key = unit.key};
    snprintf(place.path, sizeof place.path, "cache/%s.program", unit.key.hex);
    clu_unit_free(&unit);
    return place;
}

static void write_for_unit(const struct clu_unit *unit, const struct clu_bytes *entry)
{
    struct clu_cache cache;
    clu_cache_open(&cache, unit);
    if (clu_cache_claim(&cache))
        clu_cache_write(&cache, entry);
    clu_cache_close(&cache);
}

static void write_entry(const struct clu_source *source, const struct clu_bytes *entry)
{
    struct clu_unit unit;
    if (clu_unit_prepare(&unit, source, &test_device, &test_settings) == CLUTIL_OK)
        write_for_unit(&unit, entry);
    clu_unit_free(&unit);
}

START_TEST(the_hash_is_sha256)
{
    const char *const two_blocks = "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq";
    static char million[1000000];
    memset(million, 'a', sizeof million);
    const struct clu_digest digests[] = {clu_sha256("abc", 3), clu_sha256(two_blocks, 56),
                                         clu_sha256(million, sizeof million)};
    ck_assert_str_eq(digests[0].hex,
                     "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    ck_assert_str_eq(digests[1].hex,
                     "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
    ck_assert_str_eq(digests[2].hex,
                     "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}
END_TEST

START_TEST(every_input_is_in_the_key)
{
    struct clu_source source = {.path = "src/k.cl", .options = "-Ilib -DA=1"};
    test_write_file("src/k.cl", "#include \"a.h\"\n" ANSWER("A + B"));
    test_write_file("src/a.h", "#include \"b.h\"\n");
    test_write_file("lib/b.h", "#define B 10\n");
    EXPECT(source, 11, COMPILED);
    EXPECT(source, 11, LOADED);
    test_write_file("lib/b.h", "#define B 20\n");
    EXPECT(source, 21, COMPILED);
    test_write_file("src/b.h", "#define B 30\n");
    EXPECT(source, 31, COMPILED);
    source.options = "-Ilib -DA=2";
    EXPECT(source, 32, COMPILED);
    test_write_file("src/k.cl", "#include \"a.h\"\n" ANSWER("A * B"));
    EXPECT(source, 60, COMPILED);
    test_device.facts.driver_version = "newer";
    EXPECT(source, 60, COMPILED);
    test_device.facts.name = "another";
    EXPECT(source, 60, COMPILED);
    EXPECT(source, 60, LOADED);
}
END_TEST

START_TEST(an_include_that_cannot_be_followed_is_never_stale)
{
    const struct clu_source source = {.path = "my src/k.cl"};
    test_write_file("my src/k.cl", "#define NAME \"a.h\"\n#include NAME\n" ANSWER("A"));
    test_write_file("my src/a.h", "#define A CLUTIL_DEVICE_ID\n");
    EXPECT(source, 0, COMPILED);
    test_write_file("my src/a.h", "#define A 7\n");
    EXPECT(source, 7, COMPILED);
    ck_assert_uint_eq(test_logged("only the compiler can resolve"), 1);
}
END_TEST

START_TEST(a_change_during_the_compile_is_noticed)
{
    const struct clu_source source = {.text = "#include \"a.h\"", .name = "k"};
    test_write_file("a.h", "// before");
    struct clu_unit unit;
    ASSERT_OK(clu_unit_prepare(&unit, &source, &test_device, &test_settings));
    ck_assert(clu_unit_is_current(&unit));
    test_write_file("a.h", "// after");
    ck_assert(!clu_unit_is_current(&unit));
    clu_unit_free(&unit);
}
END_TEST

START_TEST(like_devices_share_unless_the_index_matters)
{
    const struct clu_source indexed = {.text = "#include \"id.h\"\n" ANSWER("ID")};
    test_write_file("id.h", "#define ID CLUTIL_DEVICE_ID\n");
    EXPECT(seven, 7, COMPILED);
    EXPECT(indexed, 0, COMPILED);
    test_device.index = 7;
    EXPECT(seven, 7, LOADED);
    EXPECT(indexed, 7, COMPILED);
}
END_TEST

static char program_name[sizeof "AB/CDEFGHIJKLMNOPABCDEFGHIJKLMNOPABCDEFG"];

// NOLINTNEXTLINE(*non-const-parameter)
static void *note_name(const void *binary, size_t *size, void *user)
{
    (void)user;
    memcpy(program_name, (const char *)binary + 36, sizeof program_name - 1);
    void *const copy = malloc(*size);
    return copy ? memcpy(copy, binary, *size) : NULL;
}

/* PoCL keeps the code that it generates at a launch under the name, so that should last too. */
START_TEST(devices_of_an_old_pocl_share_under_names_of_their_own)
{
    if (!test_device.quirks.guards_grids)
        SKIP("it needs PoCL before 6");
    const struct clu_source source = {.text = ANSWER("7"), .filter = note_name};
    const unsigned serials[] = {2, 1, 3, 18, 258};
    char names[CLU_LENGTH(serials)][sizeof program_name];
    for (size_t i = 0; i < CLU_LENGTH(serials); i++) {
        test_device.serial = serials[i];
        EXPECT(source, 7, i == 0 ? COMPILED : LOADED);
        memcpy(names[i], program_name, sizeof program_name);
        for (size_t earlier = 0; earlier < i; earlier++)
            ck_assert_str_ne(names[earlier], program_name);
    }
    test_device.serial = serials[0];
    EXPECT(source, 7, LOADED);
    ck_assert_str_eq(names[0], program_name);
}
END_TEST

START_TEST(a_bad_entry_is_rebuilt)
{
    EXPECT(seven, 7, COMPILED);
    const struct place place = place_of(&seven);
    struct clu_bytes good = {0}, foreign = {0}, nonsense = {0};
    ck_assert_int_eq(clu_file_read(place.path, &good), 0);
    const size_t sizes[] = {0, 100, good.size / 2, good.size - 1, good.size + 1};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        write_entry(&seven, &good);
        ck_assert_int_eq(truncate(place.path, (off_t)sizes[i]), 0);
        EXPECT(seven, 7, COMPILED);
        ck_assert_uint_eq(test_logged("damaged"), 1);
    }
    good.data[good.size / 2] ^= 1;
    write_entry(&seven, &good);
    EXPECT(seven, 7, COMPILED);

    test_device.serial = 0; /* or the lack of PoCL's header would be noticed first */
    clu_bytes_print(&nonsense, "%200s", "no driver takes this");
    clu_entry_pack(&foreign, &place.key, &(struct clu_build){0}, &nonsense);
    write_entry(&seven, &foreign);
    EXPECT(seven, 7, COMPILED);
    ck_assert_uint_eq(test_logged("rejected"), 1);
    EXPECT(seven, 7, LOADED);

    const struct clu_source eight = {.text = ANSWER("8"), .name = "eight"};
    ck_assert_int_eq(rename(place.path, place_of(&eight).path), 0);
    EXPECT(eight, 8, COMPILED);
    clu_bytes_free(&good);
    clu_bytes_free(&foreign);
    clu_bytes_free(&nonsense);
}
END_TEST

START_TEST(the_folder_is_private_or_unused)
{
    EXPECT(seven, 7, COMPILED);
    struct stat facts;
    ck_assert_int_eq(stat("cache", &facts), 0);
    ck_assert_uint_eq(facts.st_mode & 0777, 0700);
    ck_assert_int_eq(chmod("cache", 0720), 0);
    EXPECT(seven, 7, COMPILED);
    ck_assert_int_eq(chmod("cache", 0702), 0);
    EXPECT(seven, 7, COMPILED);
}
END_TEST

START_TEST(another_users_folder_is_unused)
{
    EXPECT(seven, 7, COMPILED);
    if (chown("cache", geteuid() + 1, (gid_t)-1) != 0)
        SKIP("only root can give a folder away");
    EXPECT(seven, 7, COMPILED);
}
END_TEST

/* Without its capabilities, root is bound by permissions like any user. */
static void give_up_privileges(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    ck_assert_int_eq(syscall(SYS_capset, &header, none), 0);
}

START_TEST(a_read_only_folder_serves_what_it_has)
{
    const struct clu_source eight = {.text = ANSWER("8")};
    EXPECT(seven, 7, COMPILED);
    give_up_privileges();
    ck_assert_int_eq(chmod("cache", 0500), 0);
    ck_assert_int_ne(mkdir("cache/probe", 0700), 0);
    EXPECT(seven, 7, LOADED);
    EXPECT(eight, 8, COMPILED);
    EXPECT(eight, 8, COMPILED);
    ck_assert_uint_eq(count_files("cache/*"), 1);

    ck_assert_int_eq(chdir("cache"), 0); /* where the folder cannot even be made */
    EXPECT(seven, 7, COMPILED);
    ck_assert_uint_eq(test_logged("Permission denied"), 1);
    ck_assert_int_eq(chmod(".", 0700), 0);
}
END_TEST

START_TEST(builds_need_no_folder)
{
    test_write_file("cache", "a file is in the way");
    EXPECT(seven, 7, COMPILED);
    ck_assert_uint_eq(test_logged("not cached: cannot open"), 1);
    free(test_settings.cache_dir);
    test_settings.cache_dir = NULL;
    EXPECT(seven, 7, COMPILED);
}
END_TEST

START_TEST(pocl_without_its_own_cache_gets_no_binaries)
{
    if (!test_is_pocl(&test_device.facts))
        SKIP("it needs PoCL");
    EXPECT(seven, 7, COMPILED);
    test_device_close();
    setenv("POCL_KERNEL_CACHE", "0", 1);
    test_device_open();
    EXPECT(seven, 7, COMPILED);
    unsetenv("POCL_KERNEL_CACHE");
}
END_TEST

/* A child writes more than a file may hold: SIGXFSZ kills it, or if ignored, the write fails. */
static int overfill(void (*on_signal)(int))
{
    /* This asks the driver, which a child cannot. */
    const struct clu_source other = {.text = "", .name = "other"};
    struct clu_unit unit;
    ASSERT_OK(clu_unit_prepare(&unit, &other, &test_device, &test_settings));
    const pid_t child = fork();
    if (child == 0) {
        struct clu_bytes entry = {0};
        clu_bytes_print(&entry, "%9999s", "");
        signal(SIGXFSZ, on_signal);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100});
        write_for_unit(&unit, &entry);
        _exit(test_logged("cannot write") == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    clu_unit_free(&unit);
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return status;
}

START_TEST(a_full_disk_and_a_kill_leave_nothing)
{
    ck_assert_int_eq(overfill(SIG_IGN), 0);
    ck_assert_uint_eq(count_files("cache/*"), 0);
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(WTERMSIG(overfill(SIG_DFL)), SIGXFSZ);
    ck_assert_uint_eq(count_files("cache/*.draft"), 1);
    ck_assert_uint_eq(count_files("cache/*.program"), 0);
    EXPECT(seven, 7, COMPILED);
    ck_assert_uint_eq(count_files("cache/*.draft"), 0);
}
END_TEST

START_TEST(only_unused_entries_are_cleared_away)
{
    const struct place unused = place_of(&(struct clu_source){.text = "", .name = "unused"});
    const struct utimbuf long_ago = {1, 1};
    EXPECT(seven, 7, COMPILED);
    test_write_file(unused.path, "");
    test_write_file("cache/mine.program", "");
    ck_assert(!utime(unused.path, &long_ago) && !utime("cache/mine.program", &long_ago) &&
              !utime(place_of(&seven).path, &long_ago));
    EXPECT(seven, 7, LOADED);
    EXPECT((struct clu_source){.text = ANSWER("8")}, 8, COMPILED);
    ck_assert_uint_eq(count_files(unused.path), 0);
    ck_assert_uint_eq(count_files("cache/*"), 3);
}
END_TEST

START_TEST(many_processes_compile_once)
{
    enum { PROCESSES = 8, EXIT_COMPILED = 10, EXIT_LOADED };
    ck_assert_int_eq(chdir(test_scratch_dir()), 0);
    for (int i = 0; i < PROCESSES; i++) {
        if (fork() != 0)
            continue;
        test_device_open();
        ck_assert_int_eq(test_answer(seven), 7);
        _exit(test_logged("compiled in") ? EXIT_COMPILED : EXIT_LOADED);
    }
    int loaded = 0;
    for (int i = 0; i < PROCESSES; i++) {
        int status = 0;
        ck_assert(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) >= EXIT_COMPILED);
        loaded += WEXITSTATUS(status) == EXIT_LOADED;
    }
    ck_assert_int_eq(loaded, PROCESSES - 1);
    ck_assert_uint_eq(count_files("cache/*"), 1);
}
END_TEST

static struct clu_bytes replacement;

static void *replace(const void *binary, size_t *size, void *user)
{
    (void)user;
    ck_assert(binary && *size > 0);
    *size = replacement.size;
    void *const copy = malloc(replacement.size);
    return copy ? memcpy(copy, replacement.data, replacement.size) : NULL;
}

static void *refuse(const void *binary, size_t *size, void *user)
{
    (void)binary, (void)user;
    *size = 0;
    clutil_fail(CLUTIL_ERROR_UNSUPPORTED, "not this binary");
    return NULL;
}

START_TEST(a_filter_acts_after_the_cache)
{
    struct clu_source eight = {.text = ANSWER("8"), .name = "eight", .filter = replace};
    struct clu_build build = {0};
    struct clu_bytes entry = {0};
    EXPECT(seven, 7, COMPILED);
    const struct place place = place_of(&seven);
    ck_assert_int_eq(clu_file_read(place.path, &entry), 0);
    ck_assert(clu_entry_unpack(&entry, &place.key, &build, &replacement));
    clu_build_free(&build);
    clu_bytes_free(&entry);

    EXPECT(eight, 7, COMPILED);
    EXPECT(eight, 7, LOADED);
    clu_bytes_free(&replacement);
    clu_bytes_print(&replacement, "%200s", "no driver takes this");
    ASSERT_FAILS(test_build(&build, eight), CLUTIL_ERROR_BUILD, "the filtered binary of eight");
    clu_bytes_free(&replacement);
    eight.filter = refuse;
    ASSERT_FAILS(test_build(&build, eight), CLUTIL_ERROR_UNSUPPORTED, "not this binary");
    eight.filter = NULL;
    EXPECT(eight, 8, LOADED);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("cache");
    TCase *const keys = test_case_with_device(suite, "keys");
    tcase_add_test(keys, every_input_is_in_the_key);
    tcase_add_test(keys, an_include_that_cannot_be_followed_is_never_stale);
    tcase_add_test(keys, a_change_during_the_compile_is_noticed);
    tcase_add_test(keys, like_devices_share_unless_the_index_matters);
    tcase_add_test(keys, devices_of_an_old_pocl_share_under_names_of_their_own);
    tcase_add_test(keys, a_filter_acts_after_the_cache);
    TCase *const disk = test_case_with_device(suite, "disk");
    tcase_add_test(disk, a_bad_entry_is_rebuilt);
    tcase_add_test(disk, the_folder_is_private_or_unused);
    tcase_add_test(disk, another_users_folder_is_unused);
    tcase_add_test(disk, a_read_only_folder_serves_what_it_has);
    tcase_add_test(disk, builds_need_no_folder);
    tcase_add_test(disk, pocl_without_its_own_cache_gets_no_binaries);
    tcase_add_test(disk, a_full_disk_and_a_kill_leave_nothing);
    tcase_add_test(disk, only_unused_entries_are_cleared_away);
    tcase_add_test(test_case(suite, "processes"), many_processes_compile_once);
    tcase_add_test(test_case(suite, "hash"), the_hash_is_sha256);
    return suite;
}
