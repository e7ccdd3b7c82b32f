/* clutil_parallel_for on real devices. */
#include "support/support.h"

#include <clutil-ext.h>
#include <pthread.h>

enum { ROOM = 1024, MOST_DEVICES = 64, SCHEDULES = 3, THREADS = 4 };

static const char source[] = "kernel void visit(global uint *visits, ulong begin, ulong stride)\n"
                             "{\n"
                             "    visits[begin + get_global_id(0) * stride]++;\n"
                             "}\n";

struct visits {
    clutil_kernel *kernel;
    clutil_buffer *buffer;
    uint32_t host[ROOM];
};

static struct visits new_visits(void)
{
    clutil_program *const program = clutil_program_from_source(test_context, source, NULL);
    const struct visits visits = {.kernel = clutil_program_kernel(program, "visit"),
                                  .buffer = clutil_buffer_create(test_context, sizeof visits.host)};
    ASSERT_HANDLE(visits.kernel);
    return visits;
}

/* The get goes on another queue than the launch, and the loop must wait for it all the same. */
static clutil_status visit(const clutil_chunk *chunk, void *user)
{
    struct visits *const visits = user;
    const size_t offset = chunk->begin * sizeof(uint32_t);
    const size_t bytes = ((chunk->count - 1) * chunk->stride + 1) * sizeof(uint32_t);
    if (clutil_launch(chunk->queue, visits->kernel, clutil_grid_1d(chunk->count, 1),
                      CLUTIL_PART(visits->buffer, offset, bytes), chunk->begin, chunk->stride))
        return clutil_last_status();
    return clutil_get(clutil_device_queue(chunk->device, 5), visits->buffer, offset, bytes,
                      &visits->host[chunk->begin]);
}

/* A body that only takes notes. */
struct notes {
    size_t next, indices, chunks;
    clutil_loop_options options;
    clutil_loop_stats stats[MOST_DEVICES];
    size_t counts[ROOM];
    size_t done, ended, fail_at;
    bool busy[MOST_DEVICES][CLUTIL_LOOP_SLOTS];
};

static clutil_status note(const clutil_chunk *chunk, void *user)
{
    struct notes *const notes = user;
    ck_assert_uint_eq(chunk->begin, notes->next);
    ck_assert_uint_gt(chunk->count, 0);
    ck_assert_uint_lt(chunk->slot, CLUTIL_LOOP_SLOTS);
    ck_assert_ptr_eq(chunk->queue, clutil_device_queue(chunk->device, (int)chunk->slot));
    bool *const busy = &notes->busy[clutil_device_index(chunk->device)][chunk->slot];
    ck_assert(!*busy);
    *busy = true;
    notes->next += chunk->count * chunk->stride;
    notes->indices += chunk->count;
    notes->counts[notes->chunks++ % ROOM] = chunk->count;
    if (notes->chunks == notes->fail_at)
        return clutil_fail(CLUTIL_ERROR_USER, "no chunk %zu today", notes->chunks);
    return CLUTIL_OK;
}

static void note_end(const clutil_chunk *chunk, clutil_status outcome, void *user)
{
    struct notes *const notes = user;
    notes->busy[clutil_device_index(chunk->device)][chunk->slot] = false;
    if (outcome == CLUTIL_OK)
        notes->ended += chunk->count;
    else
        ck_assert_ptr_nonnull(strstr(clutil_last_error(), "today"));
}

static void note_progress(size_t done, size_t total, void *user)
{
    struct notes *const notes = user;
    ck_assert_uint_gt(done, notes->done);
    ck_assert_uint_le(done, total);
    ck_assert_uint_eq(done, notes->ended);
    notes->done = done;
}

static clutil_status take_notes(struct notes *notes, size_t begin, size_t end, size_t stride)
{
    clutil_loop_options options = notes->options;
    options.size = sizeof options;
    options.progress = note_progress;
    options.chunk_ended = note_end;
    options.progress_user = options.chunk_ended_user = notes;
    options.stats = notes->stats;
    options.stats_count = MOST_DEVICES;
    notes->next = begin;
    return clutil_parallel_for(test_context, begin, end, stride, note, notes, &options);
}

START_TEST(each_index_is_visited_once)
{
    static const size_t ranges[][3] = {{100, 110, 1}, {1, 1001, 1}, {5, 2, 1},  {5, 5, 1},
                                       {7, 8, 1},     {2, 1000, 3}, {3, 9, 100}};
    const clutil_loop_options options = {.size = sizeof options, .schedule = (clutil_schedule)_i};
    for (size_t r = 0; r < sizeof ranges / sizeof *ranges; r++) {
        const size_t begin = ranges[r][0], end = ranges[r][1], stride = ranges[r][2];
        struct visits visits = new_visits();
        ASSERT_OK(clutil_parallel_for(test_context, begin, end, stride, visit, &visits, &options));
        for (size_t i = 0; i < ROOM; i++)
            ck_assert_uint_eq(visits.host[i], i >= begin && i < end && (i - begin) % stride == 0);
    }
}
END_TEST

START_TEST(ranges_reach_the_largest_size)
{
    static const size_t ranges[][4] = {{0, SIZE_MAX, 1, SIZE_MAX},
                                       {SIZE_MAX - 10, SIZE_MAX, 4, 3},
                                       {0, SIZE_MAX, SIZE_MAX, 1},
                                       {1, SIZE_MAX, SIZE_MAX / 2, 2},
                                       {0, SIZE_MAX, SIZE_MAX / 2, 3}};
    for (size_t r = 0; r < sizeof ranges / sizeof *ranges; r++) {
        struct notes notes = {.options.schedule = (clutil_schedule)_i};
        ASSERT_OK(take_notes(&notes, ranges[r][0], ranges[r][1], ranges[r][2]));
        ck_assert_uint_eq(notes.indices, ranges[r][3]);
        ck_assert_uint_eq(notes.done, ranges[r][3]);
    }
}
END_TEST

START_TEST(chunks_keep_to_the_limits)
{
    struct notes notes = {
        .options = {
            .schedule = (clutil_schedule)_i, .min_chunk = 10, .max_chunk = 50, .multiple = 7}};
    ASSERT_OK(take_notes(&notes, 0, 3000, 1));
    ck_assert_uint_eq(notes.indices, 3000);
    for (size_t i = 0; i + 1 < notes.chunks; i++) {
        ck_assert_uint_eq(notes.counts[i] % 7, 0);
        ck_assert_uint_ge(notes.counts[i], _i == CLUTIL_SCHEDULE_FIXED ? 49 : 14);
        ck_assert_uint_le(notes.counts[i], 49);
    }
}
END_TEST

START_TEST(the_stats_add_up_and_every_device_works)
{
    struct notes notes = {.options = {.schedule = CLUTIL_SCHEDULE_FIXED, .min_chunk = 5}};
    memset(notes.stats, 1, sizeof notes.stats);
    ASSERT_OK(take_notes(&notes, 0, 1000, 1));
    size_t chunks = 0;
    for (size_t i = 0; i < clutil_device_count(test_context); i++) {
        ck_assert_uint_eq(notes.stats[i].indices, 5 * notes.stats[i].chunks);
        ck_assert_uint_gt(notes.stats[i].chunks, 0);
        ck_assert_double_gt(notes.stats[i].busy_seconds, 0);
        ck_assert_uint_eq(notes.stats[i].bytes_migrated, 0);
        ck_assert_int_eq(notes.stats[i].failure, CLUTIL_OK);
        chunks += notes.stats[i].chunks;
    }
    ck_assert_uint_eq(chunks, 200);
}
END_TEST

START_TEST(a_subset_of_one_device_does_it_all)
{
    for (size_t device = 0; device < clutil_device_count(test_context); device++) {
        struct notes notes = {.options = {.devices = &device, .device_count = 1}};
        ASSERT_OK(take_notes(&notes, 0, 1000, 1));
        ck_assert_uint_eq(notes.stats[device].indices, 1000);
    }
}
END_TEST

START_TEST(migrated_bytes_are_counted)
{
    ASSERT_OK(clutil_close(test_context));
    ASSERT_HANDLE(test_context = clutil_open("0,0"));
    struct visits visits = new_visits();
    clutil_loop_stats stats[2];
    size_t device = 0;
    const clutil_loop_options options = {.size = sizeof options,
                                         .devices = &device,
                                         .device_count = 1,
                                         .stats = stats,
                                         .stats_count = 2};
    for (; device < 2; device++) {
        ASSERT_OK(clutil_parallel_for(test_context, 0, ROOM, 1, visit, &visits, &options));
        ck_assert_uint_eq(stats[device].bytes_migrated, device * sizeof visits.host);
    }
    for (size_t i = 0; i < ROOM; i++)
        ck_assert_uint_eq(visits.host[i], 2);
}
END_TEST

START_TEST(bad_options_are_refused)
{
    static const size_t twice[] = {0, 0}, missing[] = {MOST_DEVICES};
    static clutil_loop_stats stats[1];
    static const struct {
        clutil_loop_options options;
        const char *words;
    } cases[] = {
        {{.min_chunk = 9, .max_chunk = 8}, "above its max_chunk"},
        {{.min_chunk = 5, .max_chunk = 7, .multiple = 4}, "no multiple of 4"},
        {{.max_chunk = 3, .multiple = 4}, "no multiple of 4"},
        {{.schedule = (clutil_schedule)SCHEDULES}, "schedule"},
        {{.device_count = 1}, "devices is NULL"},
        {{.devices = twice}, "device_count is 0"},
        {{.devices = twice, .device_count = 2}, "twice"},
        {{.devices = missing, .device_count = 1}, "names device 64"},
        {{.stats = stats}, "stats_count is 0"},
        {{.stats_count = 1}, "stats is NULL"},
    };
    struct notes notes = {0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        clutil_loop_options options = cases[i].options;
        ASSERT_FAILS(clutil_parallel_for(test_context, 0, 9, 1, note, &notes, &options),
                     CLUTIL_ERROR_ARGUMENT, "size");
        options.size = sizeof options;
        ASSERT_FAILS(clutil_parallel_for(test_context, 0, 9, 1, note, &notes, &options),
                     options.devices == missing ? CLUTIL_ERROR_NO_DEVICE : CLUTIL_ERROR_ARGUMENT,
                     cases[i].words);
    }
    ASSERT_FAILS(take_notes(&notes, 0, 9, 0), CLUTIL_ERROR_ARGUMENT, "stride is 0");
    ASSERT_FAILS(clutil_parallel_for(test_context, 0, 9, 1, NULL, NULL, NULL),
                 CLUTIL_ERROR_ARGUMENT, "body");
    ASSERT_FAILS(clutil_parallel_for(NULL, 0, 9, 1, note, &notes, NULL), CLUTIL_ERROR_ARGUMENT,
                 "context");
    ck_assert_uint_eq(notes.chunks, 0);
}
END_TEST

START_TEST(a_body_that_fails_stops_the_loop)
{
    struct notes notes = {.options = {.min_chunk = 10, .max_chunk = 10}, .fail_at = 7};
    ASSERT_FAILS(take_notes(&notes, 0, 1000, 1), CLUTIL_ERROR_USER, "no chunk 7 today");
    ck_assert_uint_eq(notes.chunks, 7);
    ck_assert_uint_eq(notes.ended, 60);
    notes = (struct notes){0};
    ASSERT_OK(take_notes(&notes, 0, 1000, 1));
}
END_TEST

static clutil_status fail_in_silence(const clutil_chunk *chunk, void *user)
{
    (void)chunk, (void)user;
    return CLUTIL_ERROR_FILE;
}

START_TEST(a_silent_failure_gets_a_message)
{
    ASSERT_FAILS(clutil_parallel_for(test_context, 0, 9, 1, fail_in_silence, NULL, NULL),
                 CLUTIL_ERROR_FILE, "the loop's body returned CLUTIL_ERROR_FILE");
}
END_TEST

static clutil_status fail_at_five(void *const *pointers, void *data)
{
    (void)pointers;
    return *(const size_t *)data == 5 ? clutil_fail(CLUTIL_ERROR_USER, "not today") : CLUTIL_OK;
}

static clutil_status call_the_host(const clutil_chunk *chunk, void *user)
{
    ASSERT_OK(note(chunk, user));
    return clutil_host_call(chunk->queue, "five", NULL, 0, fail_at_five, &chunk->begin,
                            sizeof chunk->begin);
}

START_TEST(a_command_that_fails_stops_the_loop_and_is_reported_once)
{
    struct notes notes = {0};
    const clutil_loop_options options = {.size = sizeof options,
                                         .max_chunk = 1,
                                         .chunk_ended = note_end,
                                         .chunk_ended_user = &notes};
    ASSERT_FAILS(clutil_parallel_for(test_context, 0, SIZE_MAX, 1, call_the_host, &notes, &options),
                 CLUTIL_ERROR_USER, "not today");
    ck_assert_uint_eq(notes.ended, notes.chunks - 1);
    ASSERT_OK(clutil_finish(test_context));
}
END_TEST

static clutil_status nest(const clutil_chunk *chunk, void *user)
{
    (void)chunk;
    return take_notes(user, 0, 9, 1);
}

static clutil_status loop_on_the_host(void *const *pointers, void *data)
{
    (void)pointers, (void)data;
    return clutil_parallel_for(test_context, 0, 9, 1, fail_in_silence, NULL, NULL);
}

START_TEST(a_loop_cannot_start_in_a_body_or_a_host_call)
{
    struct notes notes = {0};
    ASSERT_FAILS(clutil_parallel_for(test_context, 0, 9, 1, nest, &notes, NULL),
                 CLUTIL_ERROR_DEADLOCK, "inside another loop");
    ASSERT_OK(clutil_host_call(test_queue, "loop", NULL, 0, loop_on_the_host, NULL, 0));
    ck_assert_int_eq(clutil_finish(test_context), CLUTIL_ERROR_DEADLOCK);
    ASSERT_OK(take_notes(&notes, 0, 9, 1));
    ck_assert_uint_eq(notes.indices, 9);
}
END_TEST

static void *loop_five_times(void *visits)
{
    for (int i = 0; i < 5; i++)
        if (clutil_parallel_for(test_context, 0, ROOM, 1, visit, visits, NULL))
            return NULL;
    return visits;
}

START_TEST(loops_run_on_several_threads_at_once)
{
    struct visits visits[THREADS];
    pthread_t threads[THREADS];
    for (size_t t = 0; t < THREADS; t++)
        visits[t] = new_visits();
    for (size_t t = 0; t < THREADS; t++)
        ck_assert_int_eq(pthread_create(&threads[t], NULL, loop_five_times, &visits[t]), 0);
    for (size_t t = 0; t < THREADS; t++) {
        void *result = NULL;
        pthread_join(threads[t], &result);
        ck_assert_ptr_nonnull(result);
        for (size_t i = 0; i < ROOM; i++)
            ck_assert_uint_eq(visits[t].host[i], 5);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("loop");
    TCase *const dealing = test_case_with_context(suite, "dealing");
    tcase_add_loop_test(dealing, each_index_is_visited_once, 0, SCHEDULES);
    tcase_add_loop_test(dealing, ranges_reach_the_largest_size, 0, SCHEDULES);
    tcase_add_loop_test(dealing, chunks_keep_to_the_limits, 0, SCHEDULES);
    tcase_add_test(dealing, the_stats_add_up_and_every_device_works);
    tcase_add_test(dealing, a_subset_of_one_device_does_it_all);
    tcase_add_test(dealing, migrated_bytes_are_counted);
    tcase_add_test(dealing, loops_run_on_several_threads_at_once);

    TCase *const failures = test_case_with_context(suite, "failures");
    tcase_add_test(failures, bad_options_are_refused);
    tcase_add_test(failures, a_body_that_fails_stops_the_loop);
    tcase_add_test(failures, a_silent_failure_gets_a_message);
    tcase_add_test(failures, a_command_that_fails_stops_the_loop_and_is_reported_once);
    tcase_add_test(failures, a_loop_cannot_start_in_a_body_or_a_host_call);
    return suite;
}
