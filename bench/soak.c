/* soak [LAUNCHES [CYCLES [GEMMS [BUFFERS]]]]
 *
 * Whether anything grows with use. Each part is cut into tenths, and the table compares the end of
 * the second with the end of the last. OpenCL objects are counted if the strict driver is
 * preloaded. Fails on a wrong result, and if a close leaves a thread or an object behind. */
#include "support/bench.h"

#include <clutil-blas.h>
#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { TENTHS = 10, SLICE = 128, LONGEST_EDGE = 300, FEW_BUFFERS = 1000, ROUNDS = 9 };

static const char source[] = "kernel void count(global uint *x) { x[0]++; }";

struct world {
    clutil_context *context;
    clutil_kernel *count;
    clutil_buffer **counters; /* each starts with a uint */
    size_t counter_count, launches;
};

/* ---- What the process holds ------------------------------------------------------------------ */

struct holdings {
    double heap, resident; /* MiB */
    size_t threads, objects;
};

static size_t count_threads(void)
{
    DIR *const tasks = opendir("/proc/self/task");
    if (!tasks)
        bench_die("cannot list the threads");
    size_t count = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static size_t resident_bytes(void)
{
    char line[128], *second = NULL;
    FILE *const file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file) || strtoul(line, &second, 10) == 0)
        bench_die("cannot read the size of the process");
    fclose(file);
    return strtoul(second, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

static size_t count_objects(void)
{
    size_t (*strict_live)(int kind) = NULL;
    *(void **)&strict_live = dlsym(RTLD_DEFAULT, "strict_live");
    return strict_live ? strict_live(0) : 0;
}

static struct holdings take_stock(void)
{
    usleep(100000); /* threads that were joined, and objects that workers release, linger */
    const struct mallinfo2 heap = mallinfo2();
    return (struct holdings){(double)(heap.uordblks + heap.hblkhd) / BENCH_MIB,
                             (double)resident_bytes() / BENCH_MIB, count_threads(),
                             count_objects()};
}

/* ---- Steps ----------------------------------------------------------------------------------- */

static size_t random_below(size_t limit)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(state >> 33) % limit;
}

static clutil_queue *queue_for(const struct world *world, size_t counter)
{
    const size_t device = counter % clutil_device_count(world->context);
    return clutil_device_queue(clutil_device_at(world->context, device), CLUTIL_AUTO);
}

static void launch_on(struct world *world, size_t counter)
{
    bench_check(clutil_launch(queue_for(world, counter), world->count, clutil_grid_1d(1, 1),
                              world->counters[counter]));
    world->launches++;
}

static void launch(struct world *world)
{
    launch_on(world, random_below(world->counter_count));
}

static void launch_on_a_few(struct world *world)
{
    launch_on(world, random_below(FEW_BUFFERS) % world->counter_count);
}

/* Every counter has been used, so it holds whatever a live one does. */
static struct world open_world(size_t counters, bool views)
{
    struct world world = {.context = bench_need(clutil_open(NULL)), .counter_count = counters};
    clutil_program *const program = clutil_program_from_source(world.context, source, NULL);
    world.count = bench_need(clutil_program_kernel(program, "count"));
    world.counters = bench_alloc(counters * sizeof(clutil_buffer *));
    clutil_buffer *const whole =
        views ? bench_need(clutil_buffer_create(world.context, counters * SLICE)) : NULL;
    for (size_t i = 0; i < counters; i++) {
        world.counters[i] = bench_need(views ? clutil_buffer_view(whole, i * SLICE, SLICE)
                                             : clutil_buffer_create(world.context, SLICE));
        launch_on(&world, i);
    }
    bench_check(clutil_finish(world.context));
    return world;
}

static void close_world(struct world *world)
{
    uint32_t *const counts = bench_alloc(world->counter_count * sizeof *counts);
    for (size_t i = 0; i < world->counter_count; i++)
        bench_check(
            clutil_get(queue_for(world, i), world->counters[i], 0, sizeof *counts, &counts[i]));
    bench_check(clutil_close(world->context));
    size_t total = 0;
    for (size_t i = 0; i < world->counter_count; i++)
        total += counts[i];
    if (total != world->launches)
        bench_die("%zu launches counted to %zu", world->launches, total);
    free(counts);
    free(world->counters);
}

static void cycle(struct world *unused)
{
    (void)unused;
    struct world world = open_world(4, false);
    close_world(&world);
}

static void gemm(struct world *world)
{
    static float a[LONGEST_EDGE * LONGEST_EDGE], b[BENCH_LENGTH(a)], c[BENCH_LENGTH(a)];
    const size_t m = 1 + random_below(LONGEST_EDGE), n = 1 + random_below(LONGEST_EDGE);
    const size_t k = 1 + random_below(LONGEST_EDGE);
    for (size_t i = 0; i < BENCH_LENGTH(a); i++)
        a[i] = (float)(i % m), b[i] = (float)(i % n % 7), c[i] = 1;
    bench_check(clutil_sgemm(world->context, CLUTIL_COL_MAJOR, CLUTIL_NO_TRANS, CLUTIL_TRANS, m, n,
                             k, 1, a, m, b, n, 2, c, m));
    for (size_t i = 0; i < m * n; i++)
        if (c[i] != (float)(i % m * (i / m % 7) * k + 2))
            bench_die("a gemm of %zu x %zu x %zu is wrong at element %zu", m, n, k, i);
}

/* ---- The table ------------------------------------------------------------------------------- */

/* Returns the CPU time of a step, in microseconds, with all threads' counted. */
static double repeat(void (*step)(struct world *), struct world *world, size_t count)
{
    const double start = bench_cpu_seconds();
    for (size_t i = 0; i < count; i++)
        step(world);
    if (world)
        bench_check(clutil_finish(world->context));
    return (bench_cpu_seconds() - start) * 1e6 / (double)count;
}

static void soak(const char *name, void (*step)(struct world *), struct world *world, size_t count)
{
    const size_t tenth = (count + TENTHS - 1) / TENTHS;
    repeat(step, world, tenth);
    const double early_cost = repeat(step, world, tenth);
    const struct holdings early = take_stock();
    repeat(step, world, (TENTHS - 3) * tenth);
    const double late_cost = repeat(step, world, tenth);
    const struct holdings late = take_stock();

    char title[64];
    snprintf(title, sizeof title, "%zu %s", TENTHS * tenth, name);
    bench_heading(title, "late", "early");
    bench_row(late_cost, early_cost, "us", "CPU time for each");
    bench_row(late.heap, early.heap, "MiB", "heap in use");
    bench_row(late.resident, early.resident, "MiB", "resident memory");
    bench_row((double)late.threads, (double)early.threads, "", "threads");
    if (early.objects > 0 || late.objects > 0)
        bench_row((double)late.objects, (double)early.objects, "", "OpenCL objects");
    fflush(stdout);
}

/* ---- Many live buffers ----------------------------------------------------------------------- */

/* The three take turns, as a machine's speed drifts. Using them all also costs cache misses. */
static void scale(size_t many, bool views)
{
    struct world few = open_world(FEW_BUFFERS, views), crowd = open_world(many, views);
    double among_few[ROUNDS], few_of_many[ROUNDS], all_of_many[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++) {
        among_few[i] = repeat(launch, &few, many);
        few_of_many[i] = repeat(launch_on_a_few, &crowd, many);
        all_of_many[i] = repeat(launch, &crowd, many);
    }
    close_world(&few);
    close_world(&crowd);

    const char *const kind = views ? "views" : "buffers";
    const double base = bench_median(among_few, ROUNDS);
    bench_row(bench_median(few_of_many, ROUNDS), base, "us", "%zu live %s, %d in use", many, kind,
              FEW_BUFFERS);
    bench_row(bench_median(all_of_many, ROUNDS), base, "us", "%zu live %s, all in use", many, kind);
}

int main(int argc, char **argv)
{
    const size_t launches = bench_argument(argc, argv, 1, 10000000);
    const size_t cycles = bench_argument(argc, argv, 2, 1000);
    const size_t gemms = bench_argument(argc, argv, 3, 1000);
    const size_t buffers = bench_argument(argc, argv, 4, 100000);

    cycle(NULL); /* starts the driver's threads */
    const struct holdings before = take_stock();

    struct world world = open_world(8, false);
    bench_print_devices(world.context);
    soak("launches", launch, &world, launches);
    soak("gemms", gemm, &world, gemms);
    close_world(&world);
    soak("cycles of open, build, launch and close", cycle, NULL, cycles);

    bench_heading("CPU time for a launch", "many", "1000 live");
    scale(buffers, false);
    scale(buffers, true);

    const struct holdings after = take_stock();
    if (after.threads > before.threads || after.objects > 0)
        bench_die("%zu threads became %zu, and %zu OpenCL objects are left", before.threads,
                  after.threads, after.objects);
    return EXIT_SUCCESS;
}
