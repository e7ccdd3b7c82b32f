/* Moving rows between the host and a device. */
#ifndef CLU_TRANSFER_H
#define CLU_TRANSFER_H

#include "device/model.h"
#include "submission/rectangle.h"

/* A transfer's two uses. */
enum { CLU_DEVICE_SIDE, CLU_HOST_SIDE };

struct clu_rows {
    size_t width, count;
    size_t device_pitch, host_pitch;
};

/* A transfer's payload. */
struct clu_transfer {
    enum clu_direction direction;
    struct clu_rows rows; /* one, if neither side has gaps */
    /* The stager's, under its lock. */
    size_t piece_size;
    size_t bytes_dealt, pieces_out;
    struct clu_cause *cause;
};

struct clu_command *clu_transfer_create(enum clu_direction direction, const char *label,
                                        struct clu_rows rows);

/* For any command, once its uses are bound: a transfer may have to be staged. */
void clu_choose_route(struct clu_command *command);

/* Some of a transfer's rows, from `device_offset` into its region, with the host's at `host`. */
struct clu_rectangle clu_transfer_rectangle(const struct clu_command *command,
                                            const struct clu_rows *rows, size_t device_offset,
                                            unsigned char *host);

#endif
