/* Files mapped into memory. A function that fails has printed why, and leaves only the release. */
#ifndef TOOLS_MAPPING_H
#define TOOLS_MAPPING_H

#include <stddef.h>

/* Starts as zeros. `path` is for messages, and must outlive it. */
struct mapping {
    const char *path;
    unsigned char *bytes;
    size_t size;
    char *destination, *draft; /* of an output that is not yet published */
};

/* Read-only. */
int mapping_open(struct mapping *mapping, const char *path);

/* The future contents of `path`, with their disk space reserved. Until mapping_publish they lie in
 * a draft beside it, which a release or a fatal signal removes. */
int mapping_create(struct mapping *mapping, const char *path, size_t size);
int mapping_publish(struct mapping *mapping);

/* Room on the same disk as `path`, under no name. */
int mapping_scratch(struct mapping *mapping, const char *path, size_t size);

void mapping_release(struct mapping *mapping);

#endif
