/* Names for clutil's statuses. */
#include "base/error.h"
#include "base/numbers.h"

static const struct {
    const char *name, *text;
} statuses[] = {
#define DESCRIBE(name, value, text) [value] = {#name, text},
    CLUTIL_STATUS_LIST(DESCRIBE)
#undef DESCRIBE
};

const char *clutil_status_name(clutil_status status)
{
    return (size_t)status < CLU_LENGTH(statuses) ? statuses[status].name : "an unknown status";
}

const char *clutil_status_text(clutil_status status)
{
    return (size_t)status < CLU_LENGTH(statuses) ? statuses[status].text : "an unknown status";
}
