/* What the environment asks of the drop-in, read at the first BLAS call. */
#ifndef CLB_SETTINGS_H
#define CLB_SETTINGS_H

#include <clutil.h>

enum clb_rule {
    CLB_BY_COST, /* the default */
    CLB_BY_SIZE, /* $CLUTIL_OFFLOAD_MIN */
    CLB_NEVER,   /* a variable cannot be read */
};

struct clb_settings {
    enum clb_rule rule;
    size_t offload_min;
    size_t cores; /* that this process may use */
    uint32_t devices_fingerprint;
    bool log;
};

const struct clb_settings *clb_settings(void);

/* Says on stderr why the host does the work, once in a process. */
void clb_explain(const char *format, ...) CLUTIL_PRINTF(1, 2);

#endif
