/* Moving rows: to a device, from one, within one, or within the host. */
#ifndef CLU_TRANSFER_H
#define CLU_TRANSFER_H

#include "device/model.h"
#include "submission/rectangle.h"

/* A transfer's uses. Only a migration from or to a buffer's home has the last, which orders it with
 * other commands on that memory of the program's. */
enum clu_side { CLU_FROM, CLU_TO, CLU_HOME };

struct clu_rows {
    size_t width, count;
    size_t pitch[2]; /* by side */
};

/* A transfer's payload. */
struct clu_transfer {
    struct clu_rows rows; /* one, if neither side has gaps */
    /* The stager's, under its lock. */
    size_t piece_size;
    size_t bytes_dealt, pieces_out;
    struct clu_cause *cause;
};

/* NULL on failure. */
struct clu_command *clu_transfer_create(const char *label, bool from_device, bool to_device,
                                        struct clu_rows rows, size_t use_count);

/* For an upload or a download. */
static inline enum clu_direction clu_transfer_direction(const struct clu_command *command)
{
    return command->type->activity == CLU_ACTIVITY_UPLOAD ? CLU_UP : CLU_DOWN;
}

static inline enum clu_side clu_host_side(const struct clu_command *command)
{
    return clu_transfer_direction(command) == CLU_UP ? CLU_FROM : CLU_TO;
}

/* For any command, once its uses are bound: a transfer may have to be staged. */
void clu_choose_route(struct clu_command *command);

/* Whether the command is a transfer over a device's link, long enough to tell that link's rate. */
bool clu_measures_link(const struct clu_command *command);
clu_work clu_transfer_work(const struct clu_command *command);

/* All of a transfer, once its uses are bound. */
struct clu_rectangle clu_transfer_rectangle(const struct clu_command *command);

#endif
