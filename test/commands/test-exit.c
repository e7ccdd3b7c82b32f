/* Ending the process with a context open and work in flight. Each test's own process exits. */
#include "support/runtime.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Ends a test whose exit waits for itself, before the library's limit of 30 s would. */
enum { HANG_SECONDS = 25 };

static atomic_int started, ended;

static clutil_status linger(void *const *pointers, void *data)
{
    (void)pointers, (void)data;
    started++;
    usleep(200000);
    ended++;
    return CLUTIL_OK;
}

/* Commands that run one by one, for longer than HANG_SECONDS. Returns while one is running. */
static void start_chain(void)
{
    const clutil_access access = CLUTIL_READ_WRITE(buffer_of(0));
    for (int i = 0; i < 500; i++)
        ASSERT_OK(clutil_host_call(queue_of(0, 0), "linger", &access, 1, linger, NULL, 0));
    while (started == 0)
        usleep(100);
}

/* Stands for the destructor of something that a driver's commands use. */
static void destructor(void)
{
    if (started != ended)
        _exit(EXIT_FAILURE);
}

static void open_context(void)
{
    test_context = clutil_open("0");
    ASSERT_HANDLE(test_context);
}

static void run_on_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, function, argument), 0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
}

static void *exit_now(void *unused)
{
    (void)unused;
    exit(EXIT_SUCCESS);
}

/* ---- From any thread ------------------------------------------------------------------------- */

enum exiter { MAIN_THREAD, OPENER, THIRD_THREAD, EXITERS };

struct scene {
    void (*start_work)(enum exiter);
    enum exiter exiter;
};

static void *open_and_start(void *argument)
{
    const struct scene *const scene = argument;
    open_context();
    scene->start_work(scene->exiter);
    return scene->exiter == OPENER ? exit_now(NULL) : NULL;
}

static void exit_during(struct scene scene)
{
    run_on_thread(open_and_start, &scene);
    if (scene.exiter == THIRD_THREAD)
        run_on_thread(exit_now, NULL);
    exit_now(NULL);
}

/* A thread that the library has never met gets ahead only of what builds have registered. */
static void register_and_start_chain(enum exiter exiter)
{
    if (exiter == THIRD_THREAD)
        ck_assert_int_eq(atexit(destructor), 0);
    ASSERT_HANDLE(kernel_named("add"));
    start_chain();
    if (exiter != THIRD_THREAD)
        ck_assert_int_eq(atexit(destructor), 0);
}

START_TEST(commands_end_before_later_destructors_run)
{
    exit_during((struct scene){register_and_start_chain, (enum exiter)_i});
}
END_TEST

/* PoCL compiles a kernel again at its first launch, on a thread of its own. */
static void launch_for_the_first_time(enum exiter exiter)
{
    (void)exiter;
    ASSERT_OK(add_to(queue_of(0, 0), clutil_buffer_create(test_context, BYTES), 1));
    usleep(3000);
}

START_TEST(any_thread_may_exit_while_the_driver_compiles)
{
    setenv("CLUTIL_CACHE_DIR", test_scratch_dir(), 1);
    setenv("POCL_CACHE_DIR", test_scratch_dir(), 1);
    exit_during((struct scene){launch_for_the_first_time, (enum exiter)_i});
}
END_TEST

static void *open_and_start_chain(void *unused)
{
    open_context();
    start_chain();
    return unused;
}

START_TEST(work_goes_on_when_its_thread_merely_ends)
{
    run_on_thread(open_and_start_chain, NULL);
    for (const int before = started; started == before;)
        usleep(1000);
}
END_TEST

/* ---- While threads are in the library -------------------------------------------------------- */

static void exit_on_signal(int number)
{
    (void)number;
    exit(EXIT_SUCCESS); // NOLINT(bugprone-signal-handler,cert-msc54-cpp,cert-sig30-c)
}

static void *interrupt_later(void *thread)
{
    for (const int before = started; started == before;)
        usleep(1000);
    alarm(HANG_SECONDS);
    pthread_kill(*(pthread_t *)thread, SIGINT);
    return NULL;
}

START_TEST(a_signal_handler_may_exit_during_a_wait)
{
    open_and_start_chain(NULL);
    signal(SIGINT, exit_on_signal);
    pthread_t self = pthread_self(), interrupter;
    ck_assert_int_eq(pthread_create(&interrupter, NULL, interrupt_later, &self), 0);
    clutil_finish(test_context);
    ck_abort_msg("the wait returned");
}
END_TEST

static void *launch_for_ever(void *waits)
{
    clutil_buffer *const buffer = clutil_buffer_create(test_context, BYTES);
    while (add_to(queue_of(0, CLUTIL_AUTO), buffer, 1) == CLUTIL_OK &&
           (!waits || clutil_buffer_wait(buffer) == CLUTIL_OK))
        started++;
    _exit(EXIT_FAILURE);
}

START_TEST(other_threads_may_go_on_issuing_and_waiting)
{
    open_context();
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        ck_assert_int_eq(pthread_create(&thread, NULL, launch_for_ever, _i ? &_i : NULL), 0);
    }
    while (started < 100)
        usleep(1000);
    alarm(HANG_SECONDS);
}
END_TEST

static clutil_status exit_in_command(void *const *pointers, void *data)
{
    (void)pointers;
    alarm(HANG_SECONDS);
    exit_now(data);
    return CLUTIL_OK;
}

START_TEST(a_host_call_may_exit)
{
    open_context();
    ASSERT_OK(clutil_host_call(queue_of(0, 0), "exit", NULL, 0, exit_in_command, NULL, 0));
    clutil_finish(test_context);
    ck_abort_msg("the wait returned");
}
END_TEST

static void use_context(void)
{
    clutil_buffer *const buffer = clutil_buffer_create(test_context, BYTES);
    if (fill_with(queue_of(0, 0), buffer, 7) || !holds(buffer, 7) || clutil_close(test_context))
        _exit(EXIT_FAILURE);
}

START_TEST(the_programs_exit_handler_may_use_the_context)
{
    open_context();
    ck_assert_int_eq(atexit(use_context), 0);
    ASSERT_OK(add_to(queue_of(0, 0), buffer_of(0), 1));
    run_on_thread(exit_now, NULL);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("exit");
    TCase *const threads = test_case(suite, "any-thread");
    tcase_add_loop_test(threads, commands_end_before_later_destructors_run, 0, EXITERS);
    tcase_add_loop_test(threads, any_thread_may_exit_while_the_driver_compiles, 0, EXITERS);
    tcase_add_test(threads, work_goes_on_when_its_thread_merely_ends);

    TCase *const busy = test_case(suite, "busy");
    tcase_add_test(busy, a_signal_handler_may_exit_during_a_wait);
    tcase_add_loop_test(busy, other_threads_may_go_on_issuing_and_waiting, 0, 2);
    tcase_add_test(busy, a_host_call_may_exit);
    tcase_add_test(busy, the_programs_exit_handler_may_use_the_context);
    return suite;
}
