#include "device/ranks.h"

#include "base/numbers.h"
#include "base/text.h"

/* Slurm numbers its own steps, such as a batch script or salloc's shell, from here up. */
#define FIRST_SPECIAL_STEP 0xfffffff0u

/* These come before Slurm, whose variables under mpirun describe the launcher's daemon. */
static const struct {
    const char *index, *count;
} launchers[] = {
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_SIZE"},
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
};

static bool is_set(const char *variable)
{
    return clu_text_of_variable(variable).length > 0;
}

static clutil_status refuse(const char *variable, const char *expected)
{
    const struct clu_text text = clu_text_of_variable(variable);
    return clutil_fail(CLUTIL_ERROR_SETTING,
                       "%s is \"%.*s\", which is not %s: correct it, or set CLUTIL_DEVICES",
                       variable, CLU_SHOW(text), expected);
}

/* Leaves the number alone if the variable is not set. */
static clutil_status read_number(const char *variable, size_t *number)
{
    if (!is_set(variable) || clu_text_is_number(clu_text_of_variable(variable), number))
        return CLUTIL_OK;
    return refuse(variable, "a whole number");
}

/* "2(x3)" is two tasks on each of three nodes, and "2" two tasks on one. */
static bool parse_nodes(struct clu_text item, size_t *tasks, size_t *nodes)
{
    *nodes = 1;
    if (!clu_text_take_number(&item, tasks))
        return false;
    return item.length == 0 || (clu_text_take(&item, "(x") && clu_text_take_number(&item, nodes) &&
                                clu_text_is(item, ")"));
}

static clutil_status read_slurm_count(const char *variable, size_t *count)
{
    struct clu_text list = clu_text_of_variable(variable);
    size_t node = 0;
    if (read_number("SLURM_NODEID", &node))
        return clutil_last_status();
    while (list.length > 0) {
        size_t tasks, nodes;
        if (!parse_nodes(clu_text_take_item(&list, ','), &tasks, &nodes))
            return refuse(variable, "a list such as 2(x3),1");
        if (node < nodes) {
            /* Without this node's number, the count is known only if all nodes have the same. */
            if (is_set("SLURM_NODEID") || list.length == 0)
                *count = tasks;
            break;
        }
        node -= nodes;
    }
    return CLUTIL_OK;
}

static bool in_numbered_step(void)
{
    size_t step;
    if (clu_text_is_number(clu_text_of_variable("SLURM_STEP_ID"), &step))
        return step < FIRST_SPECIAL_STEP;
    return is_set("SLURM_STEP_TASKS_PER_NODE");
}

static size_t count_gpus(const char *variable)
{
    size_t count = 0;
    for (struct clu_text list = clu_text_of_variable(variable); list.length > 0;)
        count += !clu_text_is(clu_text_take_item(&list, ','), "NoDevFiles"); /* Slurm's "none" */
    return count;
}

/* Slurm may show each task only some of the node's GPUs. Then only the tasks that see the same ones
 * share them. SLURM_JOB_GPUS lists them all, but only a batch script passes it on. */
static void narrow_to_visible_gpus(struct clu_rank *rank)
{
    const size_t visible =
        clu_max(count_gpus("CUDA_VISIBLE_DEVICES"), count_gpus("ROCR_VISIBLE_DEVICES"));
    if (visible == 0 || rank->count <= rank->index)
        return;
    size_t sets = count_gpus("SLURM_JOB_GPUS") / visible;
    if (sets == 0)
        sets = visible == 1 || is_set("SLURM_GPUS_PER_TASK") ? rank->count : 1;
    rank->count = clu_divide_up(rank->count, sets);
    rank->index %= rank->count;
}

static clutil_status read_slurm(struct clu_rank *rank)
{
    if (read_number("SLURM_LOCALID", &rank->index))
        return clutil_last_status();
    /* A batch script is task 0 of many too, but until it calls srun it is alone. */
    if (!is_set("SLURM_LOCALID") || (rank->index == 0 && !in_numbered_step())) {
        rank->count = 1;
        return CLUTIL_OK;
    }
    const char *const of_step = "SLURM_STEP_TASKS_PER_NODE";
    const clutil_status status =
        read_slurm_count(is_set(of_step) ? of_step : "SLURM_TASKS_PER_NODE", &rank->count);
    narrow_to_visible_gpus(rank);
    return status;
}

static clutil_status read_launcher(struct clu_rank *rank)
{
    for (size_t i = 0; i < CLU_LENGTH(launchers); i++)
        if (is_set(launchers[i].index)) {
            const clutil_status status = read_number(launchers[i].index, &rank->index);
            return status ? status : read_number(launchers[i].count, &rank->count);
        }
    return read_slurm(rank);
}

clutil_status clu_rank_read(struct clu_rank *rank)
{
    *rank = (struct clu_rank){0};
    const clutil_status status = read_launcher(rank);
    if (rank->count <= rank->index)
        rank->count = 0;
    return status;
}

struct clu_share clu_rank_share(struct clu_rank rank, size_t device_count)
{
    if (rank.count == 0 || rank.count >= device_count) {
        const size_t device = rank.index % device_count;
        const size_t ranks = rank.count ? clu_divide_up(rank.count - device, device_count) : 1;
        return (struct clu_share){.first = device, .count = 1, .ranks = ranks};
    }
    const size_t each = device_count / rank.count, spare = device_count % rank.count;
    return (struct clu_share){
        .first = rank.index * each + clu_min(rank.index, spare),
        .count = each + (rank.index < spare),
        .ranks = 1,
    };
}
