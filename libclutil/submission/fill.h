/* Repeating a pattern over a range of bytes. */
#ifndef CLU_FILL_H
#define CLU_FILL_H

#include "submission/command.h"

enum { CLU_MAX_PATTERN = 128 };

/* With one use, which may start at any byte. On a device, the pattern's size is a power of two up
 * to CLU_MAX_PATTERN. The range starts `phase` bytes into the pattern. NULL on failure. */
struct clu_command *clu_fill_create(const char *label, bool on_device, const void *pattern,
                                    size_t pattern_size, size_t phase, size_t bytes);

#endif
