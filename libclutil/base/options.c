/* Structs that start with their own size. */
#include "base/numbers.h"

#include <clutil-ext.h>
#include <string.h>

/* No struct comes near this, so a larger size is a field that was never set. */
enum { LARGEST_SIZE = 4096 };

clutil_status clutil_read_options(void *options, size_t size, const void *given,
                                  const char *type_name)
{
    memset(options, 0, size);
    if (given) {
        const size_t given_size = *(const size_t *)given;
        if (given_size < sizeof(size_t) || given_size > LARGEST_SIZE)
            return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s.size is %zu: set it to sizeof(%s)",
                               type_name, given_size, type_name);
        for (size_t i = size; i < given_size; i++)
            if (((const unsigned char *)given)[i] != 0)
                return clutil_fail(CLUTIL_ERROR_UNSUPPORTED,
                                   "%s sets an option that is newer than clutil %s", type_name,
                                   PACKAGE_VERSION);
        memcpy(options, given, clu_min(size, given_size));
    }
    *(size_t *)options = size;
    return clutil_succeed();
}
