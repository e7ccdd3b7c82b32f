/* Finding and opening devices. This file stands in for the OpenCL loader, with four platforms: a
 * broken one, one with a CPU, an empty one, and one with a GPU that is offline and two that work.
 */
#include "support/support.h"

#include "base/numbers.h"
#include "device/hardware.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>

enum { MEMORY = 1000000, CORES = 16 };

struct fake_device {
    const char *name;
    cl_device_type type;
    cl_uint units;
    cl_bool available;
    const char *version, *extensions; /* or NULL */
    cl_uint bus;
    cl_uchar uuid[CL_UUID_SIZE_KHR];
};

#define DEVICE(title, kind, count)                                                                 \
    .name = (title), .type = CL_DEVICE_TYPE_##kind, .units = (count), .available = CL_TRUE

static struct fake_device cpu[] = {{DEVICE("   Xeon ", CPU, CORES)}};
static struct fake_device gpus[] = {{.name = "Offline", .type = CL_DEVICE_TYPE_GPU},
                                    {DEVICE("First", GPU, 80)},
                                    {DEVICE("Second", GPU, 80)}};

static struct fake_platform {
    cl_int answer;
    cl_uint count;
    struct fake_device *devices;
    const char *name;
} machine[] = {{CL_INVALID_PLATFORM, 0, NULL, NULL},
               {CL_SUCCESS, 1, cpu, "Pretend "},
               {CL_DEVICE_NOT_FOUND, 0, NULL, NULL},
               {CL_SUCCESS, 3, gpus, "Pretend"}};

static cl_uint platform_count = CLU_LENGTH(machine);
static size_t calls, failing_call, live_contexts;

static bool fails(void)
{
    return ++calls == failing_call;
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    for (size_t i = 0; i < num_entries; i++)
        platforms[i] = (cl_platform_id)&machine[i];
    if (num_platforms)
        *num_platforms = platform_count;
    if (fails())
        return CL_OUT_OF_HOST_MEMORY;
    return platform_count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices)
{
    const struct fake_platform *const fake = (const void *)platform;
    ck_assert(device_type == CL_DEVICE_TYPE_ALL);
    for (size_t i = 0; i < num_entries; i++)
        devices[i] = (cl_device_id)&fake->devices[i];
    if (num_devices)
        *num_devices = fake->count;
    return fails() ? CL_OUT_OF_HOST_MEMORY : fake->answer;
}

static cl_int reply(const void *answer, size_t size, size_t room, void *value, size_t *needed)
{
    if (fails())
        return CL_OUT_OF_HOST_MEMORY;
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, answer, size);
    if (needed)
        *needed = size;
    return CL_SUCCESS;
}

#define REPLY(answer, size) reply(answer, size, param_value_size, param_value, param_value_size_ret)
#define REPLY_AS(type, number) REPLY(&(type){number}, sizeof(type))
#define REPLY_TEXT(text) REPLY(text, strlen(text) + 1)

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    ck_assert(platform && param_name == CL_PLATFORM_NAME);
    return REPLY_TEXT(((const struct fake_platform *)platform)->name);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    static const size_t extents[] = {1024, 512, 64, 2};
    const struct fake_device *const fake = (const void *)device;
    switch (param_name) {
    case CL_DEVICE_NAME:
        return REPLY_TEXT(fake->name);
    case CL_DEVICE_EXTENSIONS:
        return REPLY_TEXT(fake->extensions ? fake->extensions : "cl_khr_fp16_atomics  cl_khr_fp64");
    case CL_DEVICE_VERSION:
        return REPLY_TEXT(fake->version ? fake->version : "OpenCL 1.2");
    case CL_DEVICE_UUID_KHR:
        return REPLY(fake->uuid, sizeof fake->uuid);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return REPLY(&((cl_device_pci_bus_info_khr){1, fake->bus, 0, 0}),
                     sizeof(cl_device_pci_bus_info_khr));
    case CL_DEVICE_TOPOLOGY_AMD:
        return REPLY(&((cl_device_topology_amd){.pcie = {.type = 1, .bus = (cl_char)fake->bus}}),
                     sizeof(cl_device_topology_amd));
    case CL_DEVICE_TYPE:
        return REPLY_AS(cl_device_type, fake->type | CL_DEVICE_TYPE_DEFAULT);
    case CL_DEVICE_AVAILABLE:
        return REPLY_AS(cl_bool, fake->available);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return REPLY_AS(cl_uint, fake->units);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return REPLY_AS(cl_ulong, MEMORY);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
        return REPLY_AS(cl_uint, 4096);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return REPLY(extents, sizeof extents);
    default:
        return REPLY("", 0);
    }
}

cl_int clCreateSubDevices(cl_device_id in_device, const cl_device_partition_property *properties,
                          cl_uint num_devices, cl_device_id *out_devices, cl_uint *num_devices_ret)
{
    static struct fake_device parts[CORES + 1][CORES];
    const cl_uint units = (cl_uint)properties[1], count = CORES / units;
    if (in_device != (cl_device_id)cpu || (out_devices && num_devices < count))
        return CL_INVALID_VALUE;
    for (size_t i = 0; out_devices && i < count; i++) {
        parts[units][i] = cpu[0];
        parts[units][i].units = units;
        out_devices[i] = (cl_device_id)&parts[units][i];
    }
    if (num_devices_ret)
        *num_devices_ret = count;
    return fails() ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices,
                           void (*pfn_notify)(const char *, const void *, size_t, void *),
                           void *user_data, cl_int *errcode_ret)
{
    (void)pfn_notify, (void)user_data;
    ck_assert(properties[0] == CL_CONTEXT_PLATFORM && num_devices == 1);
    *errcode_ret = fails() ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
    live_contexts += *errcode_ret == CL_SUCCESS;
    return *errcode_ret == CL_SUCCESS ? (cl_context)devices[0] : NULL;
}

cl_int clReleaseContext(cl_context context)
{
    ck_assert(context && live_contexts-- > 0);
    return CL_SUCCESS;
}

/* ---- The tests ------------------------------------------------------------------------------- */

static struct clu_hardware *opened;
static size_t opened_count;
static char log_text[4096];

static void keep_message(clutil_log_level level, const char *message, void *user)
{
    (void)level, (void)user;
    const size_t used = strlen(log_text);
    snprintf(log_text + used, sizeof log_text - used, "%s\n", message);
}

static void clear_environment(void)
{
    ck_assert_int_eq(clearenv(), 0);
}

static void close_devices(void)
{
    clu_hardware_close(opened, opened_count);
    ck_assert_uint_eq(live_contexts, 0);
}

static clutil_status reopen(const char *devices, const char *memory)
{
    close_devices();
    const clutil_open_options options = {
        .size = sizeof options, .devices = devices, .memory = memory, .logger = keep_message};
    struct clu_settings settings;
    ASSERT_OK(clu_settings_read(&settings, &options));
    const clutil_status status = clu_hardware_open(&settings, &opened, &opened_count);
    clu_settings_free(&settings);
    return status;
}

START_TEST(what_is_broken_is_skipped_and_logged)
{
    ASSERT_OK(reopen("all", NULL));
    ck_assert(opened_count == 3 && live_contexts == 3 && opened[2].index == 2);
    ck_assert_str_eq(opened[1].facts.name, "First");
    ck_assert_ptr_nonnull(strstr(log_text, "skipping platform 0: listing its devices: CL_INVALID"));
    ck_assert_ptr_nonnull(strstr(log_text, "skipping platform 2: it has no devices"));
    ck_assert_ptr_nonnull(strstr(log_text, "Offline is not available"));
}
END_TEST

START_TEST(a_machine_without_devices_says_why)
{
    platform_count = 0;
    ASSERT_FAILS(reopen(NULL, NULL), CLUTIL_ERROR_NO_DEVICE, "there is no OpenCL platform");
    platform_count = 1;
    ASSERT_FAILS(reopen(NULL, NULL), CLUTIL_ERROR_NO_DEVICE, "CL_INVALID_PLATFORM");
    platform_count = CLU_LENGTH(machine);
}
END_TEST

/* Puts a platform with this one device in the empty one's place, as the machine's device 1. */
static void install(const char *platform, struct fake_device device)
{
    static struct fake_device installed;
    installed = device;
    machine[2] = (struct fake_platform){CL_SUCCESS, 1, &installed, platform};
}

START_TEST(opencl_1_1_is_skipped_with_the_reason)
{
    install("Clover",
            (struct fake_device){DEVICE("Tahiti", GPU, 32), .version = "OpenCL 1.1 Mesa"});
    ASSERT_OK(reopen("gpu", NULL));
    ck_assert_uint_eq(opened_count, 2);
    ASSERT_FAILS(reopen("tahiti", NULL), CLUTIL_ERROR_NO_DEVICE,
                 "Tahiti has OpenCL 1.1 Mesa, and clutil needs OpenCL 1.2");
}
END_TEST

START_TEST(the_fpga_emulator_is_never_a_default)
{
    install("Intel(R) FPGA Emulation Platform for OpenCL(TM)",
            (struct fake_device){DEVICE("FPGA Emulation Device", ACCELERATOR, CORES)});
    machine[3].count = 0;
    ASSERT_OK(reopen(NULL, NULL));
    ck_assert(opened_count == 1 && opened[0].facts.kind == CLUTIL_DEVICE_CPU);
    machine[1].count = 0;
    ASSERT_FAILS(reopen(NULL, NULL), CLUTIL_ERROR_NO_DEVICE, "the only device is an emulator");
    ASSERT_OK(reopen("fpga", NULL));
}
END_TEST

/* What Rusticl's driver and the vendor's can tell of a card. */
static const char *const identifications[][2] = {
    {"cl_khr_device_uuid", "cl_khr_device_uuid"},
    {"cl_khr_pci_bus_info", "cl_khr_device_uuid cl_khr_pci_bus_info"},
    {"cl_khr_pci_bus_info", "cl_amd_device_attribute_query"},
};

START_TEST(a_card_under_two_platforms_opens_once)
{
    install("rusticl", (struct fake_device){DEVICE("Mesa's second", GPU, 80), .bus = 0xc2,
                                            .uuid = {2}, .extensions = identifications[_i][0]});
    for (cl_uchar i = 1; i <= 2; i++) {
        gpus[i].extensions = identifications[_i][1];
        gpus[i].bus = 0xc0U + i;
        gpus[i].uuid[0] = i;
    }
    static const char *const selections[] = {NULL, "gpu", "!cpu", "first,second"};
    for (size_t i = 0; i < CLU_LENGTH(selections); i++) {
        ASSERT_OK(reopen(selections[i], NULL));
        ck_assert_uint_eq(opened_count, 2);
        ck_assert_str_eq(opened[1].facts.name, "Second");
    }
    ASSERT_OK(reopen("mesa", NULL));
    ASSERT_OK(reopen("1,3", NULL));
    ck_assert(opened_count == 2 && opened[0].budget == 425000);
}
END_TEST

START_TEST(parts_of_a_card_are_devices_of_their_own)
{
    gpus[1].extensions = gpus[2].extensions = "cl_khr_pci_bus_info";
    ASSERT_OK(reopen(NULL, NULL));
    ck_assert_uint_eq(opened_count, 2);
}
END_TEST

START_TEST(facts_are_tidied)
{
    ASSERT_OK(reopen("cpu", NULL));
    const clutil_device_facts *const facts = &opened[0].facts;
    ck_assert_str_eq(facts->name, "Xeon");
    ck_assert_str_eq(facts->platform, "Pretend");
    ck_assert_str_eq(facts->vendor, "");
    ck_assert(facts->kind == CLUTIL_DEVICE_CPU && facts->has_double && !facts->has_half);
    ck_assert_uint_eq(facts->alignment, 512);
    ck_assert_uint_eq(opened[0].max_group_extent[2], 64);
}
END_TEST

START_TEST(a_split_gives_exactly_that_many_equal_parts)
{
    char list[32];
    snprintf(list, sizeof list, "cpu/%d", _i);
    ASSERT_OK(reopen(list, NULL));
    ck_assert_uint_eq(opened_count, (size_t)_i);
    for (size_t i = 0; i < opened_count; i++)
        ck_assert_uint_eq(opened[i].facts.compute_units, CORES / (size_t)_i);

    cl_device_id last = opened[_i - 1].id;
    snprintf(list, sizeof list, "0/%d:%d", _i, _i - 1);
    ASSERT_OK(reopen(list, NULL));
    ck_assert(opened_count == 1 && opened[0].id == last);
}
END_TEST

START_TEST(a_device_that_cannot_split_is_named)
{
    ASSERT_FAILS(reopen("cpu,second/8", NULL), CLUTIL_ERROR_UNSUPPORTED,
                 "device 2, Second, cannot be split into 8 parts");
}
END_TEST

static const struct {
    const char *devices, *memory;
    size_t budget; /* of the first */
} budgets[] = {
    {"gpu", NULL, 850000}, {"1,2,1", NULL, 425000},  {"cpu/4", NULL, 212500},
    {"1,1", "2K", 2048},   {"cpu/2", "50%", 500000}, {"1", "1G", MEMORY},
};

START_TEST(budgets_are_shared_unless_given)
{
    ASSERT_OK(reopen(budgets[_i].devices, budgets[_i].memory));
    ck_assert_uint_eq(opened[0].budget, budgets[_i].budget);
}
END_TEST

START_TEST(ranks_share_only_the_default)
{
    ck_assert(setenv("MPI_LOCALRANKID", "3", 1) == 0 && setenv("MPI_LOCALNRANKS", "4", 1) == 0);
    ASSERT_OK(reopen(NULL, NULL));
    ck_assert(opened_count == 1 && opened[0].budget == 425000);
    ck_assert_str_eq(opened[0].facts.name, "Second");
    ck_assert_int_eq(setenv("CLUTIL_DEVICES", "gpu", 1), 0);
    ASSERT_OK(reopen(NULL, NULL));
    ck_assert(opened_count == 2 && opened[0].budget == 850000);
}
END_TEST

START_TEST(each_driver_call_may_fail)
{
    for (failing_call = 1; reopen("gpu,cpu/2", NULL) != CLUTIL_OK; failing_call++, calls = 0) {
        ASSERT_FAILS(clutil_last_status(), CLUTIL_ERROR_HOST_MEMORY, "CL_OUT_OF_HOST_MEMORY");
        ck_assert(!opened && opened_count == 0 && calls == failing_call);
    }
    ck_assert(calls < failing_call && opened_count == 4);
    failing_call = 0;
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("hardware");
    TCase *const tests = test_case(suite, "a pretend machine");
    tcase_add_checked_fixture(tests, clear_environment, close_devices);
    tcase_add_test(tests, what_is_broken_is_skipped_and_logged);
    tcase_add_test(tests, a_machine_without_devices_says_why);
    tcase_add_test(tests, opencl_1_1_is_skipped_with_the_reason);
    tcase_add_test(tests, the_fpga_emulator_is_never_a_default);
    tcase_add_loop_test(tests, a_card_under_two_platforms_opens_once, 0,
                        CLU_LENGTH(identifications));
    tcase_add_test(tests, parts_of_a_card_are_devices_of_their_own);
    tcase_add_test(tests, facts_are_tidied);
    tcase_add_loop_test(tests, a_split_gives_exactly_that_many_equal_parts, 1, CORES + 1);
    tcase_add_test(tests, a_device_that_cannot_split_is_named);
    tcase_add_loop_test(tests, budgets_are_shared_unless_given, 0, CLU_LENGTH(budgets));
    tcase_add_test(tests, ranks_share_only_the_default);
    tcase_add_test(tests, each_driver_call_may_fail);
    return suite;
}
