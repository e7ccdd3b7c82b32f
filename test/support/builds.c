#include "builds.h"

#include "program/bytes.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct clu_settings test_settings;
struct clu_hardware test_device;

static struct clu_hardware *devices;
static size_t device_count;
static struct clu_bytes messages;

static void keep_message(clutil_log_level level, const char *message, void *user)
{
    (void)level;
    clu_bytes_print(user, "%s\n", message);
}

void test_device_open(void)
{
    const clutil_open_options options = {.size = sizeof options,
                                         .cache_dir = "cache",
                                         .logger = keep_message,
                                         .logger_user = &messages};
    ASSERT_OK(clu_settings_read(&test_settings, &options));
    ASSERT_OK(clu_hardware_open(&test_settings, &devices, &device_count));
    test_device = devices[0];
}

void test_device_close(void)
{
    clu_hardware_close(devices, device_count);
    clu_settings_free(&test_settings);
    clu_bytes_free(&messages);
}

static void set_up(void)
{
    ck_assert_int_eq(chdir(test_scratch_dir()), 0);
    test_device_open();
}

TCase *test_case_with_device(Suite *suite, const char *name)
{
    TCase *const added = test_case(suite, name);
    tcase_add_checked_fixture(added, set_up, test_device_close);
    return added;
}

void test_write_file(const char *path, const char *text)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *const folder = strndup(path, (size_t)(slash - path));
        ck_assert_ptr_nonnull(folder);
        mkdir(folder, S_IRWXU);
        free(folder);
    }
    FILE *const file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    ck_assert_int_ge(fputs(text, file), 0);
    ck_assert_int_eq(fclose(file), 0);
}

size_t test_logged(const char *words)
{
    size_t count = 0;
    for (const char *at = strstr(clu_bytes_string(&messages), words); at;
         at = strstr(at + 1, words))
        count++;
    return count;
}

clutil_status test_build(struct clu_build *build, struct clu_source source)
{
    clu_bytes_free(&messages);
    char *const text = source.text ? NULL : clu_source_read(source.path);
    if (!source.text && !text)
        return clutil_last_status();
    source.text = text ? text : source.text;
    source.name = source.name ? source.name : "the program";
    const clutil_status status = clu_build_create(build, &source, &test_device, &test_settings);
    free(text);
    return status;
}

static int run_answer(cl_program program)
{
    const size_t one = 1;
    cl_int answer = 0;
    cl_command_queue queue = clCreateCommandQueue(test_device.context, test_device.id, 0, NULL);
    cl_mem out = clCreateBuffer(test_device.context, CL_MEM_WRITE_ONLY, sizeof answer, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "answer", NULL);
    ck_assert(queue && out && kernel);
    ck_assert(!clSetKernelArg(kernel, 0, sizeof out, &out));
    ck_assert(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
    ck_assert(!clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof answer, &answer, 0, NULL, NULL));
    clReleaseKernel(kernel);
    clReleaseMemObject(out);
    clReleaseCommandQueue(queue);
    return answer;
}

int test_answer(struct clu_source source)
{
    struct clu_build build = {0};
    ASSERT_OK(test_build(&build, source));
    const int answer = run_answer(build.program);
    clu_build_free(&build);
    return answer;
}

int test_answer_of_file(const char *path, const char *options)
{
    return test_answer((struct clu_source){.path = path, .options = options});
}
