/* Follows a source's #include lines, to learn what its build depends on. */
#ifndef CLU_INCLUDES_H
#define CLU_INCLUDES_H

#include "program/flags.h"
#include "program/sha256.h"

#define CLU_DEVICE_MACRO "CLUTIL_DEVICE_ID"

struct clu_includes {
    struct clu_digest digest; /* of the path and the text of every file that may be included */
    char doubt[160];          /* why the build may depend on more than that, or "" */
    bool any;
    bool mention_device; /* the source or one of those files has CLU_DEVICE_MACRO in it */
};

/* Also adds the tidy `source` to `pinned`, with absolute paths in its #include lines: a driver may
 * look in the working directory first, and find another file of the same name there. */
clutil_status clu_includes_follow(struct clu_includes *includes, const char *source,
                                  const struct clu_flags *flags, struct clu_bytes *pinned);

#endif
