/* Repeating a pattern over a region of a cl_mem. */
#ifndef CLU_FILL_H
#define CLU_FILL_H

#include "submission/command.h"

enum { CLU_MAX_PATTERN = 128 };

/* With one use, which may start at any byte. Several rows must each start at a multiple of the
 * pattern. */
struct clu_command *clu_fill_create(const char *label, const void *pattern, size_t pattern_size,
                                    size_t bytes);

#endif
