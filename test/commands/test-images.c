/* Images and samplers. The random programs mix them with every other command. */
#include "support/runtime.h"

#include <stdio.h>

/* An image of these is a buffer of INTS ints. */
enum { WIDTH = 32, HEIGHT = INTS / WIDTH, DEPTH = 4 };
static const clutil_pixel_format one_int = {CLUTIL_CHANNELS_R, CLUTIL_INT32, false};

static const char source[] =
    "#define XY (int2)(get_global_id(0), get_global_id(1))\n"
    "constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
    "kernel void add(write_only image2d_t to, read_only image2d_t from, int amount)\n"
    "{ write_imagei(to, XY, read_imagei(from, nearest, XY) + amount); }\n"
    "kernel void flatten(global int *to, image3d_t from)\n"
    "{\n"
    "    const int i = get_global_id(0), w = get_image_width(from), h = get_image_height(from);\n"
    "    to[i] = read_imagei(from, nearest, (int4)(i % w, i / w % h, i / w / h, 0)).x;\n"
    "}\n"
    "kernel void sample(global float4 *to, image2d_t from, sampler_t sampler, float x)\n"
    "{ *to = read_imagef(from, sampler, (float2)(x, 0.5f)); }\n"
    "kernel void spread(write_only image2d_t to, global const int *from)\n"
    "{ write_imagei(to, XY, from[get_global_id(1) * get_image_width(to) + get_global_id(0)]); }\n"
    "kernel void peek(global int *bytes, image2d_t image) { }\n";

static clutil_kernel *kernel(const char *name)
{
    return clutil_program_kernel(clutil_program_from_source(test_context, source, NULL), name);
}

static clutil_buffer *blank_image(void)
{
    return clutil_image_create_2d(test_context, one_int, WIDTH, HEIGHT);
}

static clutil_status add(clutil_queue *queue, clutil_buffer *to, clutil_buffer *from, int amount)
{
    return clutil_launch(queue, kernel("add"), clutil_grid_2d(WIDTH, HEIGHT, WIDTH, 1), to, from,
                         amount);
}

static clutil_buffer *ramp_in(clutil_buffer *buffer)
{
    static int ramp[INTS];
    for (int i = 0; i < INTS; i++)
        ramp[i] = i;
    ASSERT_OK(clutil_put(test_queue, buffer, 0, BYTES, ramp));
    return buffer;
}

static void expect_ramp(clutil_buffer *buffer, int first)
{
    int found[INTS];
    ASSERT_OK(clutil_get(test_queue, buffer, 0, BYTES, found));
    ASSERT_OK(clutil_finish(test_context));
    for (int i = 0; i < INTS; i++)
        ck_assert_int_eq(found[i], first + i);
}

START_TEST(an_image_starts_as_zeros_and_follows_its_kernels)
{
    clutil_buffer *a = blank_image(), *b = blank_image();
    ASSERT_OK(add(queue_of(0, 0), b, a, 1));
    ASSERT_OK(add(queue_of(1, 0), a, b, 10));
    ASSERT_OK(add_to(queue_of(0, 1), a, 100));
    ASSERT_OK(add(queue_of(0, 0), b, a, 1000));
    ASSERT_HOLDS(b, 1111);
    ASSERT_HOLDS(a, 111);
}
END_TEST

START_TEST(pixels_are_copied_to_and_from_buffers)
{
    clutil_buffer *from = blank_image(), *to = blank_image(), *plain = ramp_in(buffer_of(0));
    ASSERT_OK(clutil_copy(queue_of(1, 0), from, 0, plain, 0, BYTES));
    ASSERT_OK(add(test_queue, to, from, 7));
    ASSERT_OK(clutil_copy(queue_of(1, 0), plain, 0, to, 0, BYTES));
    expect_ramp(plain, 7);
}
END_TEST

START_TEST(writing_a_part_keeps_the_rest)
{
    clutil_buffer *image = blank_image();
    clutil_buffer *top = clutil_buffer_view(image, 0, HALF);
    ASSERT_OK(add(test_queue, image, blank_image(), 1));
    ASSERT_OK(fill_with(queue_of(1, 0), top, 2));
    ASSERT_OK(clutil_launch(queue_of(1, 0), kernel("add"), clutil_grid_2d(WIDTH, 1, WIDTH, 1),
                            image, blank_image(), 3));
    const size_t row = WIDTH * sizeof(int);
    ASSERT_HOLDS(clutil_buffer_view(image, 0, row), 3);
    ASSERT_HOLDS(clutil_buffer_view(image, row, HALF - row), 2);
    ASSERT_HOLDS(clutil_buffer_view(image, HALF, HALF), 1);
}
END_TEST

START_TEST(a_volume_serves_a_launch_on_all_devices)
{
    clutil_buffer *volume =
        ramp_in(clutil_image_create_3d(test_context, one_int, WIDTH, HEIGHT / DEPTH, DEPTH));
    const clutil_image_facts *const facts = clutil_image_describe(volume);
    ck_assert(facts->dimensions == 3 && facts->depth == DEPTH && facts->pixel_size == sizeof(int));

    clutil_buffer *flat = buffer_of(0);
    ASSERT_OK(clutil_launch(clutil_context_queue(test_context), kernel("flatten"),
                            clutil_grid_1d(INTS, GROUP), CLUTIL_ROWS(flat, sizeof(int), 0),
                            volume));
    expect_ramp(flat, 0);
}
END_TEST

START_TEST(readers_of_an_image_do_not_wait_for_each_other)
{
    clutil_buffer *from = blank_image(), *to = blank_image();
    ASSERT_OK(fill_with(test_queue, from, 1));
    close_gate(CLUTIL_READ(from));
    ASSERT_OK(add(test_queue, to, from, 1));
    ASSERT_HOLDS(to, 2);
    open_gate();
}
END_TEST

START_TEST(a_failure_passes_through_images)
{
    clutil_buffer *from = blank_image(), *to = blank_image();
    spoil(from, "no pixels");
    ASSERT_OK(add(test_queue, to, from, 1));
    ASSERT_FAILS(clutil_buffer_wait(to), CLUTIL_ERROR_USER, "no pixels");
    clutil_finish(test_context);
    ASSERT_OK(fill_with(test_queue, from, 1));
    ASSERT_OK(fill_with(test_queue, to, 0));
    ASSERT_OK(add(test_queue, to, from, 1));
    ASSERT_HOLDS(to, 2);
}
END_TEST

START_TEST(images_are_evicted_within_the_budget)
{
    enum { COUNT = 8 };
    char budget[32];
    const size_t room = 2 * clutil_buffer_footprint(BYTES);
    snprintf(budget, sizeof budget, "%zu", room);
    test_context =
        clutil_open_with(&(clutil_open_options){sizeof(clutil_open_options), .memory = budget});
    test_queue = queue_of(0, CLUTIL_AUTO);
    clutil_buffer *images[COUNT] = {ramp_in(blank_image())};
    for (int i = 1; i < COUNT; i++) {
        ASSERT_OK(add(test_queue, images[i] = blank_image(), images[i - 1], 1));
        ck_assert_uint_le(clutil_device_memory_in_use(clutil_device_at(test_context, 0)), room);
    }
    for (int i = 0; i < COUNT; i++)
        expect_ramp(images[i], i);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

START_TEST(rows_are_checked_beside_an_image)
{
    test_context =
        clutil_open_with(&(clutil_open_options){sizeof(clutil_open_options), .check = "rows"});
    test_queue = queue_of(0, CLUTIL_AUTO);
    clutil_buffer *image = blank_image();
    ASSERT_OK(clutil_launch(clutil_context_queue(test_context), kernel("spread"),
                            clutil_grid_2d(WIDTH, HEIGHT, WIDTH, 1), image,
                            CLUTIL_ROWS(ramp_in(buffer_of(0)), WIDTH * sizeof(int), 0)));
    expect_ramp(image, 0);
    ASSERT_OK(clutil_close(test_context));
}
END_TEST

/* Of the pixels 0.2 and 1. */
static const struct {
    unsigned flags;
    float x, red;
} samples[] = {
    {0, 0.9F, 0.2F},
    {0, 5, 1},
    {CLUTIL_ADDRESS_CLAMP, 5, 0},
    {CLUTIL_FILTER_LINEAR, 1, 0.6F},
    {CLUTIL_COORDS_NORMALIZED, 0.9F, 1},
    {CLUTIL_COORDS_NORMALIZED | CLUTIL_ADDRESS_REPEAT, 1.25F, 0.2F},
    {CLUTIL_COORDS_NORMALIZED | CLUTIL_ADDRESS_MIRRORED_REPEAT, 1.25F, 1},
};

START_TEST(a_sampler_is_an_argument)
{
    static const uint8_t pixels[2][4] = {{51}, {255}};
    const clutil_pixel_format rgba = {CLUTIL_CHANNELS_RGBA, CLUTIL_UINT8, true};
    clutil_buffer *image = clutil_image_create_2d(test_context, rgba, 2, 1);
    float found[4];
    clutil_buffer *color = clutil_buffer_from_host(test_context, found, sizeof found);
    ASSERT_OK(clutil_put(test_queue, image, 0, sizeof pixels, pixels));

    clutil_bound *bound =
        clutil_bind(kernel("sample"), clutil_grid_1d(1, 1), color, image, CLUTIL_SAMPLER(0), 0.0F);
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++) {
        const clutil_arg sampler = CLUTIL_SAMPLER(samples[i].flags);
        ASSERT_OK(clutil_bound_set_arg_ptr(bound, "sampler", &sampler));
        ASSERT_OK(clutil_bound_set(bound, "x", samples[i].x));
        ASSERT_OK(clutil_dispatch(queue_of(i, CLUTIL_AUTO), bound));
        ASSERT_OK(clutil_buffer_wait(color));
        ck_assert_float_eq_tol(found[0], samples[i].red, 0.01F);
    }
}
END_TEST

START_TEST(a_graph_replays_launches_on_images)
{
    clutil_buffer *a = blank_image(), *b = blank_image();
    clutil_graph *graph = clutil_graph_create(test_context);
    ASSERT_OK(add(clutil_graph_queue(graph), b, a, 1));
    ASSERT_OK(clutil_launch(clutil_graph_queue(graph), kernel("add"),
                            clutil_grid_2d(WIDTH, HEIGHT, WIDTH, 1), a, b,
                            CLUTIL_SCALAR("amount")));
    for (int amount = 10; amount <= 100; amount *= 10) {
        const clutil_arg arg = CLUTIL_ARG(amount);
        ASSERT_OK(clutil_graph_bind_arg_ptr(graph, "amount", &arg));
        ASSERT_OK(clutil_graph_run(graph));
    }
    ASSERT_HOLDS(a, 112);
}
END_TEST

START_TEST(impossible_images_are_refused_by_name)
{
    const clutil_pixel_format doubles = {CLUTIL_CHANNELS_R, CLUTIL_DOUBLE, false},
                              scaled = {CLUTIL_CHANNELS_R, CLUTIL_INT32, true},
                              bgra = {CLUTIL_CHANNELS_BGRA, CLUTIL_FLOAT, false}, none = {0};
    ASSERT_NO_HANDLE(clutil_image_create_2d(test_context, doubles, 1, 1), CLUTIL_ERROR_ARGUMENT,
                     "no images of double");
    ASSERT_NO_HANDLE(clutil_image_create_2d(test_context, scaled, 1, 1), CLUTIL_ERROR_ARGUMENT,
                     "no images of normalized int");
    ASSERT_NO_HANDLE(clutil_image_create_2d(test_context, none, 1, 1), CLUTIL_ERROR_ARGUMENT,
                     "not a clutil_channels");
    ASSERT_NO_HANDLE(clutil_image_create_3d(test_context, one_int, 1, 1, 0), CLUTIL_ERROR_ARGUMENT,
                     "no pixels");
    ASSERT_NO_HANDLE(clutil_image_create_2d(test_context, bgra, 1, 1), CLUTIL_ERROR_UNSUPPORTED,
                     "BGRA of float");
    ASSERT_NO_HANDLE(clutil_image_create_2d(test_context, one_int, SIZE_MAX / 2, 4),
                     CLUTIL_ERROR_UNSUPPORTED, "no images that large");
    ck_assert_ptr_nonnull(strstr(clutil_last_error(),
                                 clutil_device_describe(clutil_device_at(test_context, 0))->name));
}
END_TEST

START_TEST(wrong_arguments_are_refused)
{
    clutil_buffer *image = blank_image(), *other = blank_image(), *plain = buffer_of(0);
    clutil_kernel *const adder = kernel("add"), *const sampler = kernel("sample");
    const clutil_grid one = clutil_grid_1d(1, 1);
    ck_assert_ptr_null(clutil_image_describe(plain));
#define ASSERT_REFUSED(words, kernel, ...)                                                         \
    ASSERT_FAILS(clutil_launch(test_queue, kernel, one, __VA_ARGS__), CLUTIL_ERROR_ARGUMENT, words)
    ASSERT_REFUSED("a plain buffer", adder, image, plain, 1);
    ASSERT_REFUSED("a view", adder, image, clutil_buffer_view(other, 0, HALF), 1);
    ASSERT_REFUSED("a whole image", adder, image, CLUTIL_PART(other, 0, HALF), 1);
    ASSERT_REFUSED("no rows", adder, image, CLUTIL_ROWS(other, BYTES, 0), 1);
    ASSERT_REFUSED("an image", adder, image, CLUTIL_NO_BUFFER, 1);
    ASSERT_REFUSED("clutil_image_create_3d", kernel("flatten"), plain, image);
    ASSERT_REFUSED("write_only", adder, CLUTIL_READ(image), other, 1);
    ASSERT_REFUSED("read_only", adder, image, CLUTIL_OVERWRITE(other), 1);
    ASSERT_REFUSED("another parameter", adder, image, image, 1);
    ASSERT_REFUSED("another parameter", kernel("peek"), image, image);
    ASSERT_REFUSED("CLUTIL_SAMPLER", adder, image, other, CLUTIL_SAMPLER(0));
    ASSERT_REFUSED("CLUTIL_SAMPLER", sampler, plain, image, 0, 0.0F);
    ASSERT_REFUSED("NORMALIZED", sampler, plain, image, CLUTIL_SAMPLER(CLUTIL_ADDRESS_REPEAT),
                   0.0F);
    ASSERT_REFUSED("no sampler", sampler, plain, image, CLUTIL_SAMPLER(1000), 0.0F);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("images");
    TCase *tests = test_case_with_context(suite, "images");
    tcase_add_test(tests, an_image_starts_as_zeros_and_follows_its_kernels);
    tcase_add_test(tests, pixels_are_copied_to_and_from_buffers);
    tcase_add_test(tests, writing_a_part_keeps_the_rest);
    tcase_add_test(tests, a_volume_serves_a_launch_on_all_devices);
    tcase_add_test(tests, readers_of_an_image_do_not_wait_for_each_other);
    tcase_add_test(tests, a_failure_passes_through_images);
    tcase_add_test(tests, a_sampler_is_an_argument);
    tcase_add_test(tests, a_graph_replays_launches_on_images);
    tcase_add_test(tests, impossible_images_are_refused_by_name);
    tcase_add_test(tests, wrong_arguments_are_refused);

    tests = test_case(suite, "options");
    tcase_add_test(tests, images_are_evicted_within_the_budget);
    tcase_add_test(tests, rows_are_checked_beside_an_image);
    return suite;
}
