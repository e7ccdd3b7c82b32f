// <clutil.hpp>, on the strict driver, which counts live objects.
#include <clutil.hpp>

extern "C" {
#include "driver/strict.h"
#include "support/support.h"
}

#include <algorithm>
#include <atomic>
#include <numeric>
#include <thread>
#include <unistd.h>
#include <vector>

namespace
{

using ints = std::vector<int>;
using buffer = clutil::buffer<int>;

const size_t N = 64;
const char source[] = R"(
#define I get_global_id(0)
kernel void add(global int *x, int amount) { x[I] += amount; }
kernel void pair_sums(global int *y, global const int *x, global const int *shift)
{ y[I] = x[2 * I] + x[2 * I + 1] + shift[1]; }
kernel void next(global int *y, global const int *x, global int *count)
{ y[I] = x[min(I + 1, get_global_size(0) - 1)]; atomic_inc(count); }
kernel void types(global char *a, global ushort *b, global uint *c, global long *d,
                  global float *e, global float2 *f) { })";

clutil::kernel kernel_of(const clutil::context &cl, const char *name)
{
    return clutil::program(cl, source).kernel(name);
}

clutil_grid grid_of(size_t size = N)
{
    return clutil_grid_1d(size, 8);
}

ints iota(size_t size, int first = 0)
{
    ints values(size);
    std::iota(values.begin(), values.end(), first);
    return values;
}

ints contents(const clutil::queue &queue, const buffer &x)
{
    ints values(x.size(), -1);
    queue.get(x, values);
    x.wait();
    return values;
}

// Keeps x busy for long enough that a wait which is missing shows.
void delay(const clutil::queue &queue, const buffer &x)
{
    const auto sleep = [](auto) { usleep(50000); };
    queue.host_call("delay", sleep, x);
}

std::atomic<bool> gate_open;
constexpr auto gate = [](auto...) {
    while (!gate_open)
        usleep(200);
};

void expect_error(const clutil::error &thrown, clutil_status status, const char *words)
{
    ck_assert_msg(thrown.status() == status && strstr(thrown.what(), words),
                  "%s \"%s\" is not %s with \"%s\"", clutil_status_name(thrown.status()),
                  thrown.what(), clutil_status_name(status), words);
}

#define ASSERT_THROWS(call, status, words)                                                         \
    try {                                                                                          \
        call;                                                                                      \
        ck_abort_msg("%s did not throw", #call);                                                   \
    } catch (const clutil::error &thrown) {                                                        \
        expect_error(thrown, status, words);                                                       \
    }

#define ASSERT_REFUSED(call, words) ASSERT_THROWS(call, CLUTIL_ERROR_ARGUMENT, words)

// ---- Handles ----

// Each kind of handle is the last to go in one of the runs.
START_TEST(handles_may_go_in_any_order)
{
    std::vector<std::shared_ptr<void>> handles;
    const auto keep = [&](auto... all) {
        (handles.push_back(std::make_shared<decltype(all)>(all)), ...);
    };
    {
        const clutil::context cl;
        const clutil::program program(cl, source);
        const buffer x(cl, N);
        cl.queue().launch(program.kernel("add"), grid_of(), x, 1);
        keep(cl, cl.device(0), cl.queue(), program, program.kernel("add"), x, x.slice(1, 2),
             cl.last_future());
    }
    std::rotate(handles.begin(), handles.begin() + _i, handles.end());
    if (_i % 2)
        std::reverse(handles.begin() + 1, handles.end());
    for (; !handles.empty(); handles.pop_back())
        ck_assert_uint_gt(strict_live(STRICT_CONTEXT), 0);
    ck_assert_uint_eq(strict_live(STRICT_CONTEXT), 0);
}
END_TEST

START_TEST(handles_work_after_those_that_made_them_are_gone)
{
    const auto [queue, add, x] = [] {
        const clutil::context cl;
        return std::tuple(cl.device(0).queue(), kernel_of(cl, "add"), buffer(cl, 99).slice(3, N));
    }();
    queue.launch(add, grid_of(), x, 2);
    ck_assert(contents(queue, x) == ints(N, 2));
}
END_TEST

START_TEST(c_handles_are_adopted)
{
    {
        const auto cl = clutil::context::adopt(clutil_open(nullptr));
        const clutil_pixel_format format = {CLUTIL_CHANNELS_R, CLUTIL_INT32, false};
        const auto image = buffer::adopt(cl, clutil_image_create_2d(cl, format, N, 1));
        const clutil::program program(
            cl, "kernel void k(write_only image2d_t to) { write_imagei(to, (int2)(1, 0), 7); }");
        ints found(N);
        cl.queue().launch(program.kernel("k"), clutil_grid_1d(1, 1), image);
        cl.queue().get(image, found);
        cl.finish();
        ck_assert(found[0] == 0 && found[1] == 7);
    }
    ck_assert_str_eq(strict_leaks(), "");
}
END_TEST

START_TEST(failures_throw_the_status_and_the_message)
{
    ASSERT_THROWS(clutil::context("no such name"), CLUTIL_ERROR_NO_DEVICE, "no such name");
    clutil_open_options options{};
    options.memory = "plenty";
    ASSERT_THROWS(clutil::context{options}, CLUTIL_ERROR_SETTING, "plenty");

    const clutil::context cl;
    ASSERT_THROWS(clutil::program(cl, "X", "-DX=mistake"), CLUTIL_ERROR_BUILD, "mistake");
    ASSERT_THROWS(clutil::program::from_file(cl, "absent.cl"), CLUTIL_ERROR_FILE, "absent.cl");
    ASSERT_REFUSED(kernel_of(cl, "absent"), "absent");
    ASSERT_THROWS(cl.device(cl.device_count()), CLUTIL_ERROR_NO_DEVICE, "device");
}
END_TEST

// ---- Buffers and ranges ----

START_TEST(a_launch_checks_the_element_types)
{
    const clutil::context cl;
    const auto launch = [&](const auto &third) {
        cl.queue().launch(kernel_of(cl, "types"), grid_of(), clutil::buffer<int8_t>(cl, 1),
                          clutil::buffer<uint16_t>(cl, 1), third, clutil::buffer<long long>(cl, 1),
                          clutil::buffer<float>(cl, 1), clutil::buffer<std::complex<float>>(cl, 1));
    };
    launch(clutil::buffer<unsigned>(cl, 1));
    ASSERT_REFUSED(launch(buffer(cl, 2).slice(1, 1)), "tensor of int,");
    float home[1] = {};
    ASSERT_REFUSED(launch(clutil::buffer<float>::from_host(cl, home)), "tensor of float,");
    ck_assert_int_eq(clutil_tensor_type(clutil::buffer<double>(cl, 1)), CLUTIL_DOUBLE);
}
END_TEST

START_TEST(sizes_count_elements)
{
    struct triple {
        int a, b, c;
    };
    const clutil::context cl;
    triple values[] = {{1, 2, 3}, {4, 5, 6}};
    const clutil::buffer<triple> x(cl, 5);
    ck_assert_uint_eq(x.size(), 5);
    cl.queue().put(x.slice(3, 2), values);
    cl.queue().get(x.slice(2, 2), clutil::span(values, 2));
    cl.finish();
    ck_assert(values[0].c == 0 && values[1].c == 3);
    ASSERT_REFUSED(x.slice(4, 2), "does not fit");
    ASSERT_REFUSED(x.slice(SIZE_MAX / 4 + 1, 1), "overflows");
    ASSERT_REFUSED(clutil::buffer<triple>(cl, SIZE_MAX / 4 + 1), "overflows");
}
END_TEST

START_TEST(transfers_stay_inside_their_ranges)
{
    const clutil::context cl;
    const clutil::queue queue = cl.queue();
    ints matrix = iota(12), none;
    const buffer x(cl, 5), y(cl, 5);
    queue.fill(x, 9);
    queue.put(x, matrix, {6, 2, 4, 2});
    queue.copy(y, x);
    queue.get(y, matrix, {0, 1, 2, 3});
    ck_assert((contents(queue, y) == ints{6, 7, 10, 11, 9}));
    ck_assert((matrix == ints{6, 1, 7, 3, 10, 5, 6, 7, 8, 9, 10, 11}));
    queue.get(buffer::from_host(cl, none), none);

    ASSERT_REFUSED(queue.put(x, matrix), "source has 12 elements, but the destination has 5");
    ASSERT_REFUSED(queue.get(x, none), "source has 5 elements, but the destination has 0");
    ASSERT_REFUSED(queue.copy(x, y.slice(0, 4)), "source has 4");
    ASSERT_REFUSED(queue.put(x, matrix, {7, 2, 4, 2}), "do not fit a range of 12");
    ASSERT_REFUSED(queue.get(x, matrix, {SIZE_MAX, 2}), "do not fit");
    ASSERT_REFUSED(queue.get(x, matrix, {0, 1, SIZE_MAX / 2 + 1, 3}), "do not fit");
}
END_TEST

START_TEST(a_buffer_at_home_is_back_when_its_last_slice_goes)
{
    const clutil::context cl;
    const clutil::kernel add = kernel_of(cl, "add");
    ints values = iota(N);
    {
        const buffer x = buffer::from_host(cl, values).slice(0, N);
        delay(cl.queue(), x);
        cl.queue().launch(add, grid_of(), x, 5);
    }
    ck_assert(values == iota(N, 5));
}
END_TEST

START_TEST(ranges_are_the_host_arrays_of_a_parallel_launch)
{
    const clutil::context cl;
    const clutil::kernel add = kernel_of(cl, "add"), sums = kernel_of(cl, "pair_sums");
    const ints x(2 * N, 3), shift{0, 10};
    ints y(N), none;
    const auto sum_pairs = [&](const ints &pairs, const clutil_grid &grid) {
        cl.parallel_launch(sums, grid, clutil::split_out(y), clutil::split_in(pairs, 2),
                           clutil::shared(shift));
    };
    sum_pairs(x, grid_of());
    cl.parallel_launch(add, grid_of(), clutil::split_in_out(y), 100);
    ck_assert(y == ints(N, 116));
    cl.parallel_launch(add, grid_of(0), clutil::split_in_out(none), 1);
    ASSERT_REFUSED(sum_pairs(ints(2 * N - 1), grid_of()), "argument 2 has 127 elements");
    ASSERT_REFUSED(sum_pairs(x, clutil_grid_offset(grid_of(), 1, 0, 0)), "argument 1 has 64");
}
END_TEST

START_TEST(rows_and_reductions_take_ranges_and_buffers)
{
    const clutil::context cl;
    const clutil::kernel next = kernel_of(cl, "next");
    const ints x = iota(N);
    ints y(N), count(1), expected = iota(N, 1);
    expected.back()--;
    clutil_loop_options small{};
    small.max_chunk = 8;
    cl.parallel_launch(small, next, grid_of(), clutil::rows(clutil::overwrite(y), 1),
                       clutil::rows(x, 1, 1), clutil::reduce(count, CLUTIL_SUM));
    ck_assert(y == expected && count[0] == N);

    const buffer in = buffer::from_host(cl, y), out(cl, N), total(cl, 1);
    cl.queue().launch(next, grid_of(), clutil::rows(out, 1), clutil::read(in),
                      clutil::reduce(total, CLUTIL_SUM));
    ck_assert(contents(cl.queue(), out)[0] == 2 && contents(cl.queue(), total)[0] == N);
}
END_TEST

// ---- Lambdas ----

START_TEST(a_loop_gives_its_body_every_index)
{
    const clutil::context cl;
    const buffer x(cl, 9);
    clutil_loop_options options{};
    options.max_chunk = 2;
    const auto body = [&](const clutil::chunk &chunk) {
        ck_assert(chunk.count <= 2 && chunk.device.index() < cl.device_count());
        ck_assert_ptr_eq(chunk.queue, chunk.device.queue(static_cast<int>(chunk.slot)));
        for (size_t i = 0; i < chunk.count; i++)
            chunk.queue.fill(x.slice(chunk.begin + i * chunk.stride, 1), 1);
    };
    cl.parallel_for(1, 8, 2, body, options);
    ck_assert((contents(cl.queue(), x) == ints{0, 1, 0, 1, 0, 1, 0, 1, 0}));

    const auto fail = [](const auto &) { return clutil_fail(CLUTIL_ERROR_FILE, "returned"); };
    ASSERT_THROWS(cl.parallel_for(0, 8, 1, fail), CLUTIL_ERROR_FILE, "returned");
}
END_TEST

START_TEST(host_calls_and_foreign_commands_keep_their_place_in_the_order)
{
    const clutil::context cl;
    const clutil::queue queue = cl.queue();
    ints copy(3);
    const buffer x(cl, 4);
    const auto fill = [value = std::make_unique<int>(7)](const clutil_foreign_call &call) {
        ck_assert(!clEnqueueFillBuffer(call.queue, call.mems[0], value.get(), sizeof(int),
                                       call.offsets[0], 2 * sizeof(int), 0, nullptr, call.event));
    };
    const auto assign = [](clutil::span<int> to, clutil::span<const int> from) {
        std::copy(from.begin(), from.end(), to.begin());
    };
    delay(queue, x);
    queue.foreign("fill", std::cref(fill), x.slice(2, 2));
    queue.host_call("assign", assign, clutil::overwrite(copy), clutil::read(x.slice(1, 3)));
    cl.last_future().wait();
    ck_assert((copy == ints{0, 7, 7}));
}
END_TEST

START_TEST(a_lambda_is_kept_until_its_command_has_ended)
{
    auto token = std::make_shared<int>(4); // not const, so that its captures move
    const clutil::context cl;
    const buffer x(cl, 1);
    const auto add = [&] {
        gate_open = false;
        cl.queue().host_call("gate", gate, x);
        auto function = [token, n = std::make_unique<int>(1)](auto to) mutable {
            to[0] += *token + *n;
        };
        cl.queue().host_call("add", std::move(function), x);
        ck_assert(token.use_count() == 2 && !cl.last_future().done());
        gate_open = true;
    };
    add();
    ck_assert(contents(cl.queue(), x) == ints{5});
    add(); // which destroys the first
    cl.finish();
    ck_assert_int_eq(token.use_count(), 1);
}
END_TEST

// If they took turns, the gate would never open.
START_TEST(readers_run_together)
{
    const ints constants(N);
    const clutil::context cl;
    const buffer x(cl, N);
    const auto open = [](auto...) { gate_open = true; };
    cl.queue().host_call("gate", gate, clutil::read(x), constants);
    cl.queue().host_call("open", open, clutil::read(x), constants);
    cl.finish();
}
END_TEST

START_TEST(a_context_waits_and_closes_though_a_lambda_holds_its_buffer)
{
    size_t seen = 0;
    {
        const buffer survivor = [&] {
            const clutil::context cl;
            const buffer x(cl, N);
            const auto measure = [x, &seen](auto) { seen = x.size(); };
            delay(cl.queue(), x);
            cl.queue().host_call("measure", measure, x);
            return buffer(cl, 1);
        }();
        ck_assert_uint_eq(seen, N);
    }
    ck_assert_uint_eq(strict_live(STRICT_CONTEXT), 0);
}
END_TEST

// ---- Exceptions ----

START_TEST(an_exception_leaves_a_loop_unchanged_and_after_its_chunks)
{
    const clutil::context cl;
    ints values(N);
    const buffer x(cl, N);
    const auto body = [&](const clutil::chunk &chunk) {
        delay(chunk.queue, x);
        chunk.queue.fill(x, 3);
        chunk.queue.get(x, values);
        throw 42;
    };
    int caught = 0;
    try {
        cl.parallel_for(0, 8, 1, body);
    } catch (const int thrown) {
        caught = thrown;
    }
    ck_assert(caught == 42 && values == ints(N, 3));
}
END_TEST

START_TEST(an_exception_waits_for_the_buffers_that_it_destroys)
{
    const clutil::context cl;
    ints values(N, 1);
    const auto get_and_throw = [&] {
        const buffer x(cl, N);
        delay(cl.queue(), x);
        cl.queue().get(x, values);
        x.slice(N, 1);
    };
    ASSERT_REFUSED(get_and_throw(), "does not fit");
    ck_assert(values == ints(N, 0));
}
END_TEST

constexpr struct {
    void (*raise)();
    clutil_status status;
    const char *words;
} throwers[] = {
    {[] { throw std::out_of_range("100%s wrong"); }, CLUTIL_ERROR_USER, "100%s wrong"},
    {[] { throw clutil::error(CLUTIL_ERROR_FILE, "no disk"); }, CLUTIL_ERROR_FILE, "no disk"},
    {[] { throw 42; }, CLUTIL_ERROR_USER, "unknown type"},
};

// Even runs are of a host call, and odd ones of a foreign command that is held back.
START_TEST(an_exception_on_a_library_thread_fails_its_command)
{
    const auto &thrower = throwers[_i / 2];
    const auto token = std::make_shared<bool>(false);
    const clutil::context cl;
    const clutil::queue queue = cl.device(0).queue();
    const buffer x(cl, N);
    const auto raise = [&](const auto &) { thrower.raise(); };
    delay(queue, x);
    _i % 2 ? queue.foreign("raise", raise, x) : queue.host_call("raise", raise, x);
    const clutil::future raised = cl.last_future();
    queue.host_call(
        "skipped", [token](auto) { *token = true; }, x);

    std::thread([&] { ASSERT_THROWS(raised.wait(), thrower.status, thrower.words); }).join();
    ASSERT_THROWS(x.wait(), thrower.status, "raise failed");
    ASSERT_THROWS(cl.finish(), thrower.status, thrower.words);
    queue.host_call(
        "mend", [](auto) {}, clutil::overwrite(x));
    x.wait();
    cl.finish();
    ck_assert(!*token && token.use_count() == 1);
}
END_TEST

START_TEST(a_command_that_is_refused_or_fails_at_once_throws_to_its_issuer)
{
    const clutil::context cl;
    const clutil::queue queue = cl.device(0).queue();
    const auto finish = [&](const auto &) { cl.finish(); };
    ASSERT_THROWS(queue.foreign("finish", finish), CLUTIL_ERROR_DEADLOCK, "clutil_finish");
    ASSERT_REFUSED(queue.foreign("stray", finish, buffer(clutil::context(), 1)), "another context");
    cl.finish();
}
END_TEST

START_TEST(threads_may_share_a_queue)
{
    const clutil::context cl;
    const buffer x(cl, 1);
    const auto count = [queue = cl.queue(), x] {
        for (int i = 0; i < 500; i++)
            queue.host_call(
                "add", [one = ints{1}](auto sum) { sum[0] += one[0]; }, x);
    };
    std::thread other(count);
    count();
    other.join();
    ck_assert(contents(cl.queue(), x) == ints{1000});
}
END_TEST

} // namespace

Suite *test_suite(void)
{
    Suite *suite = suite_create("hpp");
    TCase *tests = test_case(suite, "handles");
    tcase_add_loop_test(tests, handles_may_go_in_any_order, 0, 8);
    tcase_add_test(tests, handles_work_after_those_that_made_them_are_gone);
    tcase_add_test(tests, c_handles_are_adopted);
    tcase_add_test(tests, failures_throw_the_status_and_the_message);

    tests = test_case(suite, "ranges");
    tcase_add_test(tests, a_launch_checks_the_element_types);
    tcase_add_test(tests, sizes_count_elements);
    tcase_add_test(tests, transfers_stay_inside_their_ranges);
    tcase_add_test(tests, a_buffer_at_home_is_back_when_its_last_slice_goes);
    tcase_add_test(tests, ranges_are_the_host_arrays_of_a_parallel_launch);
    tcase_add_test(tests, rows_and_reductions_take_ranges_and_buffers);

    tests = test_case(suite, "lambdas");
    tcase_add_test(tests, a_loop_gives_its_body_every_index);
    tcase_add_test(tests, host_calls_and_foreign_commands_keep_their_place_in_the_order);
    tcase_add_test(tests, a_lambda_is_kept_until_its_command_has_ended);
    tcase_add_test(tests, a_context_waits_and_closes_though_a_lambda_holds_its_buffer);
    tcase_add_test(tests, readers_run_together);
    tcase_add_test(tests, threads_may_share_a_queue);

    tests = test_case(suite, "exceptions");
    tcase_add_test(tests, an_exception_leaves_a_loop_unchanged_and_after_its_chunks);
    tcase_add_test(tests, an_exception_waits_for_the_buffers_that_it_destroys);
    tcase_add_loop_test(tests, an_exception_on_a_library_thread_fails_its_command, 0, 6);
    tcase_add_test(tests, a_command_that_is_refused_or_fails_at_once_throws_to_its_issuer);
    return suite;
}
