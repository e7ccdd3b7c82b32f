/* The program's threads may be cancelled, and pass none of their state on to the library's. */
#include "support/fp-modes.h"
#include "support/runtime.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* ---- Cancellation ---------------------------------------------------------------------------- */

enum wait { ON_CONTEXT, ON_BUFFER, ON_FUTURE, WAITS };

struct waiter {
    enum wait wait;
    clutil_buffer *buffer;
    clutil_future *future;
};

static void *wait_for_gate(void *argument)
{
    const struct waiter *const waiter = argument;
    if (waiter->wait == ON_CONTEXT)
        clutil_finish(test_context);
    else if (waiter->wait == ON_BUFFER)
        clutil_buffer_wait(waiter->buffer);
    else
        clutil_future_wait(waiter->future);
    return NULL;
}

START_TEST(a_cancelled_wait_leaves_the_context_usable)
{
    clutil_buffer *const buffer = buffer_of(1);
    close_gate(CLUTIL_READ_WRITE(buffer));
    struct waiter waiter = {(enum wait)_i, buffer, clutil_last_future(test_context)};
    /* Before the wait, as it spins, and as it sleeps. */
    for (useconds_t delay = 0; delay < 50000; delay = 10 * delay + 30) {
        pthread_t thread;
        void *outcome = NULL;
        ck_assert_int_eq(pthread_create(&thread, NULL, wait_for_gate, &waiter), 0);
        usleep(delay);
        ck_assert(pthread_cancel(thread) == 0 && pthread_join(thread, &outcome) == 0);
        ck_assert_ptr_eq(outcome, PTHREAD_CANCELED);
    }
    ASSERT_OK(add_to(test_queue, buffer, 2));
    open_gate();
    ASSERT_HOLDS(buffer, 3);
}
END_TEST

static void *work_while_cancelled(void *status)
{
    pthread_cancel(pthread_self());
    test_context = clutil_open(NULL);
    add_to(queue_of(0, 0), clutil_buffer_create(test_context, BYTES), 1);
    const clutil_status issued = clutil_last_status(), closed = clutil_close(test_context);
    *(clutil_status *)status = issued ? issued : closed;
    pthread_testcancel();
    return NULL;
}

START_TEST(open_build_launch_and_close_are_seen_through)
{
    setenv("CLUTIL_CACHE_DIR", test_scratch_dir(), 1);
    pthread_t thread;
    void *outcome = NULL;
    clutil_status status = CLUTIL_ERROR_USER;
    ck_assert_int_eq(pthread_create(&thread, NULL, work_while_cancelled, &status), 0);
    ck_assert(pthread_join(thread, &outcome) == 0 && outcome == PTHREAD_CANCELED);
    ck_assert_int_eq(status, CLUTIL_OK);
}
END_TEST

/* ---- Inheritance ----------------------------------------------------------------------------- */

static struct thread_state {
    enum fp_mode fp_mode;
    cpu_set_t cores;
    sigset_t blocked;
} in_host_call;

static struct thread_state own_state(void)
{
    struct thread_state state = {.fp_mode = fp_mode_get()};
    sched_getaffinity(0, sizeof state.cores, &state.cores);
    pthread_sigmask(SIG_BLOCK, NULL, &state.blocked);
    return state;
}

static clutil_status note_state(void *const *pointers, void *data)
{
    (void)pointers, (void)data;
    in_host_call = own_state();
    return CLUTIL_OK;
}

static void *open_in_odd_state(void *mode)
{
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET((size_t)sched_getcpu(), &one_core);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one_core, &one_core), 0);
    fp_mode_set(*(enum fp_mode *)mode);
    const struct thread_state before = own_state();

    test_context = clutil_open(NULL);
    ASSERT_OK(clutil_host_call(queue_of(0, 0), "note", NULL, 0, note_state, NULL, 0));
    ASSERT_OK(clutil_finish(test_context));

    const struct thread_state after = own_state();
    ck_assert(after.fp_mode == before.fp_mode && CPU_EQUAL(&after.cores, &one_core) &&
              !sigismember(&after.blocked, SIGINT));
    return NULL;
}

START_TEST(the_librarys_threads_inherit_nothing)
{
    pthread_t thread;
    enum fp_mode mode = (enum fp_mode)_i;
    ck_assert_int_eq(pthread_create(&thread, NULL, open_in_odd_state, &mode), 0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);

    const struct thread_state process = own_state();
    ck_assert_str_eq(fp_mode_name(in_host_call.fp_mode), fp_mode_name(FP_DEFAULT));
    ck_assert(CPU_EQUAL(&in_host_call.cores, &process.cores));
    ck_assert(sigismember(&in_host_call.blocked, SIGINT));
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("threads");
    tcase_add_loop_test(test_case_with_context(suite, "waits"),
                        a_cancelled_wait_leaves_the_context_usable, 0, WAITS);
    TCase *const own = test_case(suite, "own-context");
    tcase_add_test(own, open_build_launch_and_close_are_seen_through);
    tcase_add_loop_test(own, the_librarys_threads_inherit_nothing, 0, FP_MODES);
    return suite;
}
