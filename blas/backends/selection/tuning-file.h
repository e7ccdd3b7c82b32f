/* The text file that keeps what tuning found. docs/kernels.md has its format. */
#ifndef CLB_TUNING_FILE_H
#define CLB_TUNING_FILE_H

#include "backends/tile-kernel.h"

/* The file's lines as they were at one moment. */
struct clb_tuning {
    char **lines;
    size_t count;
    bool lacks_heading; /* and so has no lines */
};

/* A folder that is NULL or has no such file gives no lines. So does a failure. */
clutil_status clb_tuning_read(struct clb_tuning *tuning, const char *folder);
void clb_tuning_free(struct clb_tuning *tuning);

/* Logs a missing heading, and each line that can match no device. */
void clb_tuning_log_mistakes(const struct clb_tuning *tuning, const clutil_context *context);

/* Stores kernels' names between spaces, the fastest first, from malloc; or NULL if there is no
 * line. */
clutil_status clb_tuning_find(const struct clb_tuning *tuning, const clutil_device_facts *device,
                              enum clb_precision precision, char **ranking);

/* Replaces this device's and precision's line, and keeps the others. */
clutil_status clb_tuning_store(const char *folder, const clutil_device_facts *device,
                               enum clb_precision precision, const char *ranking);

#endif
