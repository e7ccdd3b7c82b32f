/* Element types. */
#include "base/numbers.h"

#include <clutil.h>

static const struct {
    size_t size;
    const char *name;
} types[] = {
#define DESCRIBE(name, value, bytes, spelling) [value] = {bytes, spelling},
    CLUTIL_TYPE_LIST(DESCRIBE)
#undef DESCRIBE
};

size_t clutil_type_size(clutil_type type)
{
    return (size_t)type < CLU_LENGTH(types) ? types[type].size : 0;
}

const char *clutil_type_name(clutil_type type)
{
    return clutil_type_size(type) ? types[type].name : "untyped";
}
