/* clutil check. Each check runs in a process of its own, so that a driver that crashes or hangs
 * costs one verdict and not the report. This process never touches OpenCL, which does not survive a
 * fork. */
#include "checks.h"
#include "command.h"

#include <clutil-ext.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

/* A check counts as hung after these seconds, plus its multiply's time at a rate that any device
 * beats. */
enum { SECONDS = 120 };
static const double least_flops = 1e9;

enum scope { EACH_DEVICE, ALL_DEVICES, SEVERAL_DEVICES };

static const struct check {
    const char *name;
    check_function *run;
    enum scope scope;
    clutil_type type;
    bool large;
    const char *budget; /* in place of the user's */
} checks[] = {
    {"transfers", .run = check_transfers, .budget = AMPLE_BUDGET},
    {"rectangles", .run = check_rectangles, .budget = AMPLE_BUDGET},
    {"ordering", .run = check_ordering, .budget = AMPLE_BUDGET},
    {"eviction", .run = check_ordering, .budget = EVICTION_BUDGET},
    {"migration", .run = check_ordering, .scope = SEVERAL_DEVICES, .budget = AMPLE_BUDGET},
    {"small sgemm", .run = check_gemm, .type = CLUTIL_FLOAT},
    {"large sgemm", .run = check_gemm, .type = CLUTIL_FLOAT, .large = true},
    {"host sgemm", .run = check_gemm, .scope = ALL_DEVICES, .type = CLUTIL_FLOAT, .large = true},
    {"small dgemm", .run = check_gemm, .type = CLUTIL_DOUBLE},
    {"large dgemm", .run = check_gemm, .type = CLUTIL_DOUBLE, .large = true},
    {"small cgemm", .run = check_gemm, .type = CLUTIL_COMPLEX_FLOAT},
    {"large cgemm", .run = check_gemm, .type = CLUTIL_COMPLEX_FLOAT, .large = true},
    {"small zgemm", .run = check_gemm, .type = CLUTIL_COMPLEX_DOUBLE},
    {"large zgemm", .run = check_gemm, .type = CLUTIL_COMPLEX_DOUBLE, .large = true},
};

enum verdict { PASSED, FAILED, SKIPPED, VERDICTS };

#define NO_DEVICE SIZE_MAX

/* Shared with the children. */
struct report {
    const struct arguments *arguments;
    size_t large_size[3]; /* from --size, or zeros */
    size_t device_count;
    size_t device; /* that is being checked */
    size_t counts[VERDICTS];
};

static void add_verdict(struct report *report, const char *name, enum verdict verdict,
                        const char *note, const char *cause)
{
    static const char *const words[VERDICTS] = {"passed", "FAILED", "skipped"};
    char devices[32] = "all";
    if (report->device != NO_DEVICE)
        snprintf(devices, sizeof devices, "%zu", report->device);
    printf("%-7s  %-6s  %-*s%s%s%s\n", words[verdict], devices, *note || *cause ? 14 : 0, name,
           note, *note && *cause ? ": " : "", cause);
    fflush(stdout);
    report->counts[verdict]++;
}

/* ---- In a child ---- */

/* No size is a multiple of a kernel's tile. The large ones reach CLBlast's second kernel. */
static void choose_size(struct subject *subject, const struct check *check,
                        const struct report *report)
{
    static const size_t small[] = {67, 45, 93}, for_cpu[] = {1030, 1100, 1050},
                        for_gpu[] = {2070, 2200, 2110};
    const clutil_device *const device =
        subject->device ? subject->device : clutil_device_at(subject->context, 0);
    const size_t *const large = report->large_size[0] ? report->large_size
                                : clutil_device_describe(device)->kind == CLUTIL_DEVICE_CPU
                                    ? for_cpu
                                    : for_gpu;
    memcpy(subject->size, check->large ? large : small, sizeof subject->size);
}

static const char *reason_to_skip(const struct subject *subject, const struct check *check)
{
    if (check->scope == SEVERAL_DEVICES && clutil_device_count(subject->context) < 2)
        return "there is one device";
    if (!subject->device || !check->type)
        return NULL;
    const bool doubles = check->type == CLUTIL_DOUBLE || check->type == CLUTIL_COMPLEX_DOUBLE;
    if (doubles && !clutil_device_describe(subject->device)->has_double)
        return "the device has no double precision";
    const double m = (double)subject->size[0], n = (double)subject->size[1];
    const double elements = m * n + (m + n) * (double)subject->size[2];
    /* Packed copies take as much again. */
    if (2.5 * elements * (double)clutil_type_size(check->type) >
        (double)clutil_device_budget(subject->device))
        return "the device has too little memory";
    return NULL;
}

static void run_once(struct report *report, const struct check *check, clutil_context *context)
{
    char note[NOTE_SIZE] = "";
    struct subject subject = {.context = context, .type = check->type, .note = note};
    if (report->device != NO_DEVICE)
        subject.device = clutil_device_at(context, report->device);
    choose_size(&subject, check, report);
    const char *const reason = reason_to_skip(&subject, check);
    const double flops =
        8 * (double)subject.size[0] * (double)subject.size[1] * (double)subject.size[2];
    alarm(SECONDS + (unsigned)(flops / least_flops));
    if (reason)
        add_verdict(report, check->name, SKIPPED, "", reason);
    else if (check->run(&subject) == CLUTIL_OK)
        add_verdict(report, check->name, PASSED, note, "");
    else
        add_verdict(report, check->name, FAILED, note, clutil_last_error());
}

/* From report->device on. */
static int run_check(struct report *report, const struct check *check)
{
    clutil_context *const context =
        clutil_open_with(&(clutil_open_options){.size = sizeof(clutil_open_options),
                                                .devices = report->arguments->devices,
                                                .memory = check->budget});
    if (context && report->device == NO_DEVICE)
        run_once(report, check, context);
    for (; context && report->device < clutil_device_count(context); report->device++)
        run_once(report, check, context);
    report->device = NO_DEVICE;
    if (!context || clutil_close(context) != CLUTIL_OK)
        add_verdict(report, check->name, FAILED, "", clutil_last_error());
    return SUCCESS;
}

static int print_heading(struct report *report, const struct check *unused)
{
    (void)unused;
    struct utsname system = {0};
    uname(&system);
    printf("clutil %s on %s %s, %s, %ld cores\n", clutil_version(), system.sysname, system.release,
           system.machine, sysconf(_SC_NPROCESSORS_ONLN));
    static const char *const variables[] = {"CLUTIL_DEVICES", "CLUTIL_GEMM", "CLUTIL_MEMORY"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *const value = getenv(variables[i]);
        if (value)
            printf("%s=%s\n", variables[i], value);
    }
    if (report->arguments->devices)
        printf("--devices %s\n", report->arguments->devices);
    fflush(stdout);

    clutil_context *const context = clutil_open(report->arguments->devices);
    if (!context)
        return fail_in_library();
    report->device_count = clutil_device_count(context);
    putchar('\n');
    print_devices_of(context);
    printf("\n%-7s  %-6s  %s\n", "verdict", "device", "check");
    return close_context(context, SUCCESS);
}

/* ---- In the parent ---- */

static const char exited[] = "the process exited early", hung[] = "it hung";

/* Returns NULL if the child succeeded, else what became of it. */
static const char *in_child(int (*job)(struct report *, const struct check *),
                            struct report *report, const struct check *check)
{
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS);
        exit(job(report, check));
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return strerror(errno);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE) /* the report's reader has gone */
        raise(SIGPIPE);
    if (WIFSIGNALED(status))
        return WTERMSIG(status) == SIGALRM ? hung : strsignal(WTERMSIG(status));
    return status == 0 ? NULL : exited;
}

/* Returns false if it hung. After a crash, it goes on with the next device. */
static bool run_on_each_device(struct report *report, const struct check *check)
{
    report->device = check->scope == EACH_DEVICE ? 0 : NO_DEVICE;
    for (const char *fate; (fate = in_child(run_check, report, check));) {
        add_verdict(report, check->name, FAILED, "", fate);
        if (fate == hung)
            return false;
        if (report->device == NO_DEVICE || ++report->device >= report->device_count)
            break;
    }
    return true;
}

static int run_checks(struct report *report)
{
    const char *const fate = in_child(print_heading, report, NULL);
    if (fate) /* a child that exits has said why */
        return fate == exited ? FAILURE : fail("the devices did not open: %s", fate);
    const struct check *check = checks, *const end = checks + sizeof checks / sizeof *checks;
    while (check < end && run_on_each_device(report, check++)) {
    }
    /* Each of the rest might take as long. */
    for (report->device = NO_DEVICE; check < end; check++)
        add_verdict(report, check->name, SKIPPED, "", "an earlier check hung");
    const size_t *const counts = report->counts;
    printf("\n%zu passed, %zu failed, %zu skipped\n", counts[PASSED], counts[FAILED],
           counts[SKIPPED]);
    fflush(stdout);
    return counts[FAILED] ? fail("%zu of the checks failed", counts[FAILED]) : SUCCESS;
}

static int check(const struct arguments *arguments)
{
    struct report start = {.arguments = arguments};
    if (arguments->size && read_size(arguments->size, start.large_size) != SUCCESS)
        return BAD_USAGE;
    if (require_memory(arguments->size, start.large_size, CLUTIL_COMPLEX_DOUBLE) != SUCCESS)
        return FAILURE;
    struct report *const report =
        mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (report == MAP_FAILED)
        return fail("out of memory");
    *report = start;
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, waitpid would fail */
    const int outcome = run_checks(report);
    munmap(report, sizeof *report);
    return outcome;
}

const struct command check_command = {
    .name = "check",
    .summary = "test that the devices and their drivers give right results",
    .help = "Usage: clutil check [--size N] [--devices LIST]\n"
            "Test transfers, the order of commands and multiplies on each device, in about a\n"
            "minute. The output is fit to paste into a bug report.\n\n"
            "  -s, --size N        of the large multiplies: N, or MxNxK\n" DEVICES_HELP,
    .options = OPTION_DEVICES | OPTION_SIZE,
    .run = check,
};
