/* The compiler's options, with the include path taken apart from the rest. */
#ifndef CLU_FLAGS_H
#define CLU_FLAGS_H

#include "program/build.h"
#include "program/bytes.h"

#define CLU_DESCRIBE_OPTION "-cl-kernel-arg-info"

struct clu_folder {
    char *path; /* absolute */
    /* Drivers disagree on how to quote a path, so an awkward one is held open and goes to the
     * compiler as /proc/self/fd/N. */
    int handle; /* or -1 */
    char alias[32];
};

struct clu_flags {
    struct clu_bytes plain;     /* every option but -I and CLU_DESCRIBE_OPTION */
    struct clu_folder *folders; /* the source file's own, and then those of -I that exist */
    size_t folder_count;
    bool reads_files; /* through an option such as -include */
};

/* Call clu_flags_free whatever the outcome. */
clutil_status clu_flags_parse(struct clu_flags *flags, const struct clu_source *source);
void clu_flags_free(struct clu_flags *flags);

/* Adds a -I option for each folder. */
void clu_flags_print_folders(const struct clu_flags *flags, struct clu_bytes *options);

/* Adds a compiler's log, with the folders' own paths in place of their aliases. */
void clu_flags_print_log(const struct clu_flags *flags, const char *log, struct clu_bytes *message);

#endif
