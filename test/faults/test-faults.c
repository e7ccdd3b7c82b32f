/* Fault sweeps: each job runs from open to close, over and over, with a fault one step later each
 * time. Every run must end in the right result or in an error that names the cause, and leave no
 * OpenCL object, memory or thread behind. */
#include "driver/layer.h"
#include "faults/host.h"
#include "faults/jobs.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { SECONDS_TO_A_HANG = 200, POLLS_TRIED = 50 };

enum fault { CALL, COMMAND, DEVICE, ALLOCATION, ALL_MEMORY, THREAD, ALL_THREADS, FAULTS };

static const struct {
    const char *name;
    const char *cause; /* what the message must say */
} faults[FAULTS] = {
    [CALL] = {"call", "CL_OUT_OF_RESOURCES"},
    [COMMAND] = {"command", "CL_"},
    [DEVICE] = {"device", "CL_"},
    [ALLOCATION] = {"allocation", "memory"},
    [ALL_MEMORY] = {"all-memory", "memory"},
    [THREAD] = {"thread", "thread"},
    [ALL_THREADS] = {"all-threads", "thread"},
};

static const char *function; /* the one whose calls fail, or NULL for any */

static void arm(enum fault fault, size_t nth)
{
    if (fault == CALL)
        strict_fail_call(function, nth, CL_OUT_OF_RESOURCES);
    else if (fault == COMMAND)
        strict_fail_command(STRICT_ANY_COMMAND, nth);
    else if (fault == DEVICE)
        strict_lose_device(0, nth - 1);
    else if (fault == ALLOCATION || fault == ALL_MEMORY)
        host_fail(HOST_MEMORY, nth, fault == ALL_MEMORY);
    else
        host_fail(HOST_THREAD, nth, fault == ALL_THREADS);
}

static size_t occasions(enum fault fault)
{
    if (fault == CALL)
        return strict_calls(function);
    if (fault == COMMAND || fault == DEVICE)
        return strict_commands(STRICT_ANY_COMMAND);
    return host_requests(fault == ALLOCATION || fault == ALL_MEMORY ? HOST_MEMORY : HOST_THREAD);
}

struct run {
    const struct job *job;
    enum fault fault;
    size_t nth; /* 0 for no fault */
    const char *cache_dir;

    size_t occasions; /* that there were for the fault */
    bool struck;
    clutil_status status;
    char message[512];
};

static void note(struct run *run, clutil_status status)
{
    if (status == CLUTIL_OK || run->status != CLUTIL_OK)
        return;
    run->status = status;
    snprintf(run->message, sizeof run->message, "%s", clutil_last_error());
}

static void begin_faults(struct run *run)
{
    run->occasions = occasions(run->fault);
    if (run->nth > 0)
        arm(run->fault, run->nth);
}

/* On a thread of its own, whose end frees the messages that the library keeps for it. Check
 * allocates, so nothing here asserts. */
static void *open_work_and_close(void *argument)
{
    struct run *const run = argument;
    const struct job *const job = run->job;
    /* Hundreds of runs, and a GPU takes a third of a second to open. */
    const clutil_open_options options = {.size = sizeof options,
                                         .devices = "cpu",
                                         .memory = job->memory,
                                         .cache_dir = run->cache_dir,
                                         .trace = job->from_the_start};
    if (job->from_the_start)
        begin_faults(run);
    test_context = clutil_open_with(&options);
    if (!test_context || (!job->builds && !kernel_named("add")))
        note(run, clutil_last_status());
    if (!job->from_the_start)
        begin_faults(run);
    if (test_context) {
        note(run, job->run());
        note(run, clutil_close(test_context));
    }
    run->occasions = occasions(run->fault) - run->occasions;
    run->struck = strict_heal();
    run->struck |= host_heal();
    return NULL;
}

static struct run run_once(const struct job *job, enum fault fault, size_t nth)
{
    struct run run = {job, fault, nth,
                      .cache_dir = job->from_the_start ? test_scratch_dir() : NULL};
    char name[64];
    snprintf(name, sizeof name, "%s, %s %zu", job->name, function ? function : faults[fault].name,
             nth);
    printf("%s\n", name); /* a crash or a hang belongs to the last line */
    fflush(stdout);
    memset(job_result, 0, sizeof job_result);
    alarm(SECONDS_TO_A_HANG);

    const ptrdiff_t blocks = host_live(HOST_MEMORY), threads = host_live(HOST_THREAD);
    pthread_t thread;
    const bool ran = pthread_create(&thread, NULL, open_work_and_close, &run) == 0 &&
                     pthread_join(thread, NULL) == 0;
    const ptrdiff_t blocks_left = host_live(HOST_MEMORY) - blocks;
    const ptrdiff_t threads_left = host_live(HOST_THREAD) - threads;

    ck_assert(ran);
    if (run.status == CLUTIL_OK)
        ck_assert_msg(leading(job_result, INTS, JOB_ANSWER) == INTS, "%s: wrong result", name);
    else
        ck_assert_msg(run.struck && strcasestr(run.message, faults[fault].cause), "%s: %s: %s",
                      name, clutil_status_name(run.status), run.message);
    ck_assert_msg(!*strict_leaks() && blocks_left == 0 && threads_left == 0,
                  "%s: left %td blocks, %td threads and \"%s\"", name, blocks_left, threads_left,
                  strict_leaks());
    return run;
}

struct tally {
    size_t struck, errors;
};

/* `runs` of the occasions, evenly spread; or with 0, all. */
static void sweep(struct tally *tally, const struct job *job, enum fault fault, size_t runs)
{
    const size_t count = run_once(job, fault, 0).occasions;
    const size_t stride = runs > 0 ? count / runs + 1 : 1;
    for (size_t nth = (stride + 1) / 2; nth <= count; nth += stride) {
        const struct run run = run_once(job, fault, nth);
        tally->struck += run.struck;
        tally->errors += run.status != CLUTIL_OK;
    }
}

/* The number of polls varies from run to run, so a count of all calls would step over some. */
static void sweep_each_function(struct tally *tally, const struct job *job)
{
#define NAME_OF(name) #name,
    static const char *const functions[] = {LAYER_FUNCTIONS(NAME_OF)};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        function = functions[i];
        if (strict_calls(function) > 0)
            sweep(tally, job, CALL, strcmp(function, "clGetEventInfo") == 0 ? POLLS_TRIED : 0);
    }
    function = NULL;
}

START_TEST(any_step_may_fail)
{
    const struct job *const job = &jobs[_i];
    const size_t runs = test_setting("SWEEP_RUNS", 4);
    ck_assert_int_eq(chdir(test_scratch_dir()), 0);
    jobs_prepare();
    strict_look_discrete(1);
    run_once(job, CALL, 0); /* fills the caches */

    size_t errors = 0;
    for (enum fault fault = CALL; fault < FAULTS; fault++) {
        struct tally tally = {0};
        if (fault == CALL && runs == 0)
            sweep_each_function(&tally, job);
        else
            sweep(&tally, job, fault, runs);
        printf("swept %s, %s: %zu faults, %zu errors\n", job->name, faults[fault].name,
               tally.struck, tally.errors);
        fflush(stdout);
        errors += tally.errors;
    }
    ck_assert_uint_gt(errors, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("faults");
    for (int i = 0; i < JOB_COUNT; i++) {
        TCase *tests = test_case(suite, jobs[i].name);
        tcase_set_timeout(tests, 0); /* each run has its own */
        tcase_add_loop_test(tests, any_step_may_fail, i, i + 1);
    }
    return suite;
}
