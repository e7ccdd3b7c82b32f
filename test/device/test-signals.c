/* What drivers must leave alone in the program's process. */
#include "support/support.h"

#include <clutil-ext.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const char divide[] = "kernel void divide(global int *x) { x[0] /= x[1]; x[1] = 5; }";
static char own_stack[1 << 14]; /* smaller than LLVM wants */

static void catch_signal(int number)
{
    (void)number;
}

static clutil_program *build(clutil_context *context, clutil_program_options options)
{
    options.size = sizeof options;
    clutil_program *const program = clutil_program_build(context, divide, &options);
    ASSERT_HANDLE(program);
    return program;
}

static void run(clutil_context *context, clutil_program *program, int divisor)
{
    int x[] = {7, divisor};
    clutil_queue *const queue = clutil_context_queue(context);
    clutil_buffer *const buffer = clutil_buffer_create(context, sizeof x);
    ASSERT_OK(clutil_put(queue, buffer, 0, sizeof x, x));
    ASSERT_OK(clutil_launch(queue, clutil_program_kernel(program, "divide"), clutil_grid_1d(1, 1),
                            buffer));
    ASSERT_OK(clutil_get(queue, buffer, 0, sizeof x, x));
    ASSERT_OK(clutil_finish(context));
    ck_assert_int_eq(x[1], 5);
}

START_TEST(handlers_stack_and_environment_stay)
{
    struct sigaction before[NSIG] = {0}, after = {0};
    signal(SIGUSR1, catch_signal);
    signal(SIGFPE, catch_signal);
    signal(SIGHUP, SIG_IGN);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    stack_t stack = {.ss_sp = own_stack, .ss_size = sizeof own_stack};
    ck_assert_int_eq(sigaltstack(&stack, NULL), 0);
    unsetenv("HWLOC_PLUGINS_PATH");

    clutil_context *const context = clutil_open(NULL);
    run(context, build(context, (clutil_program_options){.no_division_by_zero = true}), 1);

    for (int number = 1; number < NSIG; number++)
        ck_assert_msg(sigaction(number, NULL, &after) != 0 ||
                          after.sa_handler == before[number].sa_handler,
                      "signal %d has another handler", number);
    ck_assert(sigaltstack(NULL, &stack) == 0 && stack.ss_sp == own_stack);
    ck_assert_ptr_null(getenv("HWLOC_PLUGINS_PATH"));
    ASSERT_OK(clutil_close(context));
}
END_TEST

START_TEST(a_kernel_survives_division_by_zero)
{
    clutil_context *const context = clutil_open(NULL);
    clutil_program *const program = build(context, (clutil_program_options){0});
    build(context, (clutil_program_options){.no_division_by_zero = true});
    run(context, program, 0);
    ASSERT_OK(clutil_close(context));
}
END_TEST

// NOLINTNEXTLINE(*non-const-parameter)
static void *set_handler(const void *binary, size_t *size, void *user)
{
    (void)user;
    signal(SIGUSR2, catch_signal);
    void *const copy = malloc(*size);
    return copy ? memcpy(copy, binary, *size) : NULL;
}

START_TEST(a_handler_that_the_program_sets_during_a_build_stays)
{
    clutil_context *const context = clutil_open(NULL);
    build(context, (clutil_program_options){.filter = set_handler});
    ck_assert(signal(SIGUSR2, SIG_DFL) == catch_signal);
    ASSERT_OK(clutil_close(context));
}
END_TEST

/* A thread of the driver's that did not block it would take the signal, and end the process. */
START_TEST(a_signal_waits_for_the_programs_thread)
{
    clutil_context *const context = clutil_open(NULL);
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    kill(getpid(), SIGUSR1);
    run(context, build(context, (clutil_program_options){0}), 1);
    ck_assert_int_eq(sigtimedwait(&wanted, NULL, &(struct timespec){0}), SIGUSR1);
    ASSERT_OK(clutil_close(context));
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("signals");
    TCase *const all = test_case(suite, "process");
    tcase_add_test(all, handlers_stack_and_environment_stay);
    tcase_add_test(all, a_kernel_survives_division_by_zero);
    tcase_add_test(all, a_handler_that_the_program_sets_during_a_build_stays);
    tcase_add_test(all, a_signal_waits_for_the_programs_thread);
    return suite;
}
