/* Selections and ranks, on a machine that exists only as a list. */
#include "support/support.h"

#include "base/numbers.h"
#include "base/text.h"
#include "device/selection.h"

#include <stdio.h>
#include <stdlib.h>

#define DEVICE(title, type, units)                                                                 \
    {                                                                                              \
        .facts = {.name = (title), .kind = CLUTIL_DEVICE_##type, .compute_units = (units) }        \
    }

static struct clu_hardware devices[] = {
    DEVICE("Xeon with GPU flags", CPU, 16), DEVICE("GeForce RTX 4090", GPU, 128),
    DEVICE("Radeon/PCIe", GPU, 60),         DEVICE("Alveo U250", ACCELERATOR, 1),
    DEVICE("GeForce RTX 3060", GPU, 28),
};
static const struct clu_inventory machine = {devices, CLU_LENGTH(devices), ""};

/* `expected` is like "1 0/2:1". Frees the selection. */
static void assert_picks(struct clu_selection selection, const char *expected)
{
    char text[128] = "";
    FILE *const file = fmemopen(text, sizeof text, "w");
    ck_assert_ptr_nonnull(file);
    for (size_t i = 0; i < selection.count; i++) {
        const struct clu_pick pick = selection.picks[i];
        fprintf(file, "%s%zu", i ? " " : "", pick.device);
        if (pick.parts > 1)
            fprintf(file, "/%zu:%zu", pick.parts, pick.part);
    }
    fclose(file);
    free(selection.picks);
    ck_assert_str_eq(text, expected);
}

static const struct {
    const char *list, *picks;
} selections[] = {
    {"all", "0 1 2 3 4"},
    {"GPU", "1 2 4"},
    {" accelerator , Cpu ,", "3 0"},
    {"2,0", "2 0"},
    {"1,1", "1 1"},
    {"all,gpu", "0 1 2 3 4"},
    {"2,gpu", "2 1 4"},
    {"gpu,2", "1 2 4"},
    {"gpu,2,2", "1 2 4 2"},
    {"geforce rtx", "1 4"},
    {"4090", "1"},
    {"radeon/pcie", "2"},
    {"!cpu", "1 2 3 4"},
    {"! geforce,!0", "2 3"},
    {"!radeon,gpu", "1 4"},
    {"gpu,!arc", "1 2 4"},
    {"cpu/3", "0/3:0 0/3:1 0/3:2"},
    {"cpu / 4 : 3", "0/4:3"},
    {"0/2,gpu,!rtx", "0/2:0 0/2:1 2"},
    {"cpu/2:1,xeon/2", "0/2:1 0/2:0"},
    {"0/2:1,0/2:1", "0/2:1 0/2:1"},
    {"cpu/1", "0"},
};

START_TEST(lists_select)
{
    struct clu_selection selection;
    ASSERT_OK(clu_select(&selection, &machine, selections[_i].list, "the list"));
    assert_picks(selection, selections[_i].picks);
}
END_TEST

static const struct {
    const char *list, *words;
    clutil_status status;
} refusals[] = {
    {"gpu, arc", "\"arc\" matches no device", CLUTIL_ERROR_NO_DEVICE},
    {"6", "\"6\" matches no device", CLUTIL_ERROR_NO_DEVICE},
    {"-1", "\"-1\" matches no device", CLUTIL_ERROR_NO_DEVICE},
    {"18446744073709551616", "matches no device", CLUTIL_ERROR_NO_DEVICE},
    {"cpu/", "\"cpu/\" matches no device", CLUTIL_ERROR_NO_DEVICE},
    {"!all", "\"!all\" leaves no device", CLUTIL_ERROR_NO_DEVICE},
    {"cpu,!0", "\"!0\" leaves no device", CLUTIL_ERROR_NO_DEVICE},
    {"cpu/17", "\"cpu/17\" asks for more parts", CLUTIL_ERROR_NO_DEVICE},
    {"cpu/0", "\"cpu/0\" splits", CLUTIL_ERROR_SETTING},
    {"cpu/4:4", "\"cpu/4:4\" asks for a part beyond", CLUTIL_ERROR_SETTING},
    {"cpu/4:", "\"cpu/4:\" is not like", CLUTIL_ERROR_SETTING},
    {"cpu/4x", "\"cpu/4x\" is not like", CLUTIL_ERROR_SETTING},
    {"!cpu/2", "\"!cpu/2\" leaves out sub-devices", CLUTIL_ERROR_SETTING},
    {"!", "\"!\" names no device", CLUTIL_ERROR_SETTING},
    {"/2", "\"/2\" names no device", CLUTIL_ERROR_SETTING},
    {"0,,1", "\"\" names no device", CLUTIL_ERROR_SETTING},
};

START_TEST(refusals_name_the_item_and_list_the_devices)
{
    struct clu_selection selection;
    ASSERT_FAILS(clu_select(&selection, &machine, refusals[_i].list, "CLUTIL_DEVICES"),
                 refusals[_i].status, refusals[_i].words);
    ck_assert_ptr_null(selection.picks);
    ck_assert_ptr_nonnull(strstr(clutil_last_error(), "CLUTIL_DEVICES"));
    ck_assert_ptr_nonnull(strstr(clutil_last_error(), "0: Xeon with GPU flags (cpu"));
    ck_assert_ptr_nonnull(strstr(clutil_last_error(), "4: GeForce RTX 3060 (gpu"));
}
END_TEST

START_TEST(cpus_are_the_default_only_when_alone)
{
    struct clu_selection selection;
    ASSERT_OK(clu_select_default(&selection, &(struct clu_inventory){devices, 1, ""},
                                 (struct clu_rank){0, 1}));
    assert_picks(selection, "0");
}
END_TEST

/* Makes the environment just these "NAME=value" words. */
static void set_environment(const char *words)
{
    ck_assert_int_eq(clearenv(), 0);
    for (struct clu_text list = clu_text_of(words); list.length > 0;) {
        struct clu_text word = clu_text_take_item(&list, ' ');
        char *const name = clu_text_copy(clu_text_take_item(&word, '='));
        char *const value = clu_text_copy(word);
        ck_assert(name && value && setenv(name, value, 1) == 0);
        free(name);
        free(value);
    }
}

#define STEP "SLURM_STEP_ID=0 SLURM_TASKS_PER_NODE=8(x4) SLURM_STEP_TASKS_PER_NODE="

static const struct {
    const char *environment, *picks;
    size_t ranks;
} launches[] = {
    {"", "1 2 3 4", 1},
    {"OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=1", "1 2 3 4", 1},
    {"OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=2", "3 4", 1},
    {"OMPI_COMM_WORLD_LOCAL_RANK=5", "2", 1},
    {"MPI_LOCALRANKID=0 MPI_LOCALNRANKS=3", "1 2", 1},
    {"MPI_LOCALRANKID=5 MPI_LOCALNRANKS=6", "2", 2},
    {"MPI_LOCALRANKID=2 MPI_LOCALNRANKS=2", "3", 1},
    {"MPI_LOCALRANKID=1 MPI_LOCALNRANKS=4 SLURM_LOCALID=0 " STEP "1", "2", 1},
    {"MV2_COMM_WORLD_LOCAL_RANK=1 MV2_COMM_WORLD_LOCAL_SIZE=2", "3 4", 1},
    {"MVP_COMM_WORLD_LOCAL_RANK=1 MVP_COMM_WORLD_LOCAL_SIZE=2", "3 4", 1},
    {"PALS_LOCAL_RANKID=5 PALS_LOCAL_SIZE=8", "2", 2},
    {"SLURM_LOCALID=0 SLURM_NODEID=2 " STEP "2(x3),1", "1 2", 1},
    {"SLURM_LOCALID=0 SLURM_NODEID=3 " STEP "2(x3),1", "1 2 3 4", 1},
    {"SLURM_LOCALID=0 SLURM_NODEID=4 " STEP "2(x3),1", "1", 1},
    {"SLURM_LOCALID=0 " STEP "2(x3),1", "1", 1},
    {"SLURM_LOCALID=1 " STEP "2(x3)", "3 4", 1},
    {"SLURM_LOCALID=1 SLURM_TASKS_PER_NODE=2", "3 4", 1},
    {"SLURM_LOCALID=0 SLURM_NODEID=0 SLURM_TASKS_PER_NODE=4", "1 2 3 4", 1},
    {"SLURM_LOCALID=0 SLURM_STEP_ID=4294967290 SLURM_TASKS_PER_NODE=4", "1 2 3 4", 1},
};

START_TEST(ranks_take_their_share)
{
    set_environment(launches[_i].environment);
    struct clu_rank rank;
    struct clu_selection selection;
    ASSERT_OK(clu_rank_read(&rank));
    ASSERT_OK(clu_select_default(&selection, &machine, rank));
    ck_assert_uint_eq(selection.ranks, launches[_i].ranks);
    assert_picks(selection, launches[_i].picks);
}
END_TEST

#define TASK_5_OF_8 "SLURM_LOCALID=5 " STEP "8 "

static const struct {
    const char *environment;
    struct clu_rank rank;
} bindings[] = {
    {TASK_5_OF_8 "CUDA_VISIBLE_DEVICES=0", {0, 1}},
    {TASK_5_OF_8 "ROCR_VISIBLE_DEVICES=5", {0, 1}},
    {TASK_5_OF_8 "CUDA_VISIBLE_DEVICES=0 SLURM_JOB_GPUS=0,1,2,3,4,5,6,7", {0, 1}},
    {TASK_5_OF_8 "CUDA_VISIBLE_DEVICES=0,1 SLURM_GPUS_PER_TASK=2", {0, 1}},
    {TASK_5_OF_8 "CUDA_VISIBLE_DEVICES=2 SLURM_JOB_GPUS=0,1,2,3", {1, 2}},
    {TASK_5_OF_8 "CUDA_VISIBLE_DEVICES=0 SLURM_JOB_GPUS=3", {5, 8}},
    {TASK_5_OF_8 "CUDA_VISIBLE_DEVICES=0,1,2,3", {5, 8}},
    {TASK_5_OF_8 "CUDA_VISIBLE_DEVICES=NoDevFiles", {5, 8}},
    {"MPI_LOCALRANKID=5 MPI_LOCALNRANKS=8 CUDA_VISIBLE_DEVICES=0", {5, 8}},
};

START_TEST(only_tasks_that_see_the_same_gpus_share_them)
{
    set_environment(bindings[_i].environment);
    struct clu_rank rank;
    ASSERT_OK(clu_rank_read(&rank));
    ck_assert_uint_eq(rank.index, bindings[_i].rank.index);
    ck_assert_uint_eq(rank.count, bindings[_i].rank.count);
}
END_TEST

START_TEST(no_rank_gets_only_an_integrated_gpu)
{
    struct clu_hardware laptop[] = {DEVICE("Iris", GPU, 96), DEVICE("RTX", GPU, 20)};
    laptop[0].facts.shares_host_memory = true;
    struct clu_selection selection;
    const struct clu_inventory both = {laptop, 2, ""}, integrated = {laptop, 1, ""};
    ASSERT_OK(clu_select_default(&selection, &both, (struct clu_rank){0, 1}));
    assert_picks(selection, "0 1");
    ASSERT_OK(clu_select_default(&selection, &both, (struct clu_rank){0, 2}));
    ck_assert_uint_eq(selection.ranks, 2);
    assert_picks(selection, "1");
    ASSERT_OK(clu_select_default(&selection, &integrated, (struct clu_rank){1, 2}));
    assert_picks(selection, "0");
}
END_TEST

START_TEST(unreadable_ranks_are_named)
{
    struct clu_rank rank;
    set_environment("MPI_LOCALRANKID=-1");
    ASSERT_FAILS(clu_rank_read(&rank), CLUTIL_ERROR_SETTING, "MPI_LOCALRANKID is \"-1\"");
    set_environment("SLURM_LOCALID=0 " STEP "2(x3");
    ASSERT_FAILS(clu_rank_read(&rank), CLUTIL_ERROR_SETTING, "PER_NODE is \"2(x3\"");
}
END_TEST

enum { MOST = 9 };

START_TEST(shares_cover_the_devices_evenly)
{
    const size_t device_count = (size_t)_i / MOST + 1, ranks = (size_t)_i % MOST + 1;
    size_t users[MOST] = {0}, claimed[MOST] = {0};
    for (size_t index = 0; index < ranks; index++) {
        const struct clu_share share =
            clu_rank_share((struct clu_rank){index, ranks}, device_count);
        ck_assert_uint_ge(share.count, clu_max(device_count / ranks, 1));
        ck_assert_uint_le(share.count, clu_divide_up(device_count, ranks));
        ck_assert_uint_le(share.first + share.count, device_count);
        for (size_t i = share.first; i < share.first + share.count; i++) {
            users[i]++;
            claimed[i] = share.ranks;
        }
    }
    for (size_t i = 0; i < device_count; i++) {
        ck_assert(users[i] >= 1 && users[i] <= clu_divide_up(ranks, device_count));
        ck_assert_uint_eq(users[i], claimed[i]);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("selection");
    TCase *const lists = test_case(suite, "lists");
    tcase_add_loop_test(lists, lists_select, 0, CLU_LENGTH(selections));
    tcase_add_loop_test(lists, refusals_name_the_item_and_list_the_devices, 0,
                        CLU_LENGTH(refusals));
    tcase_add_test(lists, cpus_are_the_default_only_when_alone);

    TCase *const ranks = test_case(suite, "ranks");
    tcase_add_loop_test(ranks, ranks_take_their_share, 0, CLU_LENGTH(launches));
    tcase_add_loop_test(ranks, only_tasks_that_see_the_same_gpus_share_them, 0,
                        CLU_LENGTH(bindings));
    tcase_add_test(ranks, no_rank_gets_only_an_integrated_gpu);
    tcase_add_test(ranks, unreadable_ranks_are_named);
    tcase_add_loop_test(ranks, shares_cover_the_devices_evenly, 0, MOST * MOST);
    return suite;
}
