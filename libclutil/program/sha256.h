/* SHA-256, as FIPS 180-4 defines it. */
#ifndef CLU_SHA256_H
#define CLU_SHA256_H

#include <stddef.h>

struct clu_digest {
    char hex[65];
};

struct clu_digest clu_sha256(const void *bytes, size_t size);

#endif
