/* Bytes that grow. Running out of memory is remembered, so a run of additions needs one check. */
#ifndef CLU_BYTES_H
#define CLU_BYTES_H

#include <clutil.h>

/* Starts as all zeros. */
struct clu_bytes {
    char *data; /* NULL until the first addition, and then followed by a 0 */
    size_t size, room;
    bool failed;
};

void clu_bytes_add(struct clu_bytes *bytes, const void *data, size_t size);
void clu_bytes_print(struct clu_bytes *bytes, const char *format, ...) CLUTIL_PRINTF(2, 3);

/* Adds the rest of a regular file. Returns 0, or an errno value. */
int clu_bytes_read(struct clu_bytes *bytes, int file);

/* Drops a byte-order mark, and ends every line with one line feed. */
void clu_bytes_tidy(struct clu_bytes *bytes);

/* Fails if any addition did. */
clutil_status clu_bytes_check(const struct clu_bytes *bytes);

static inline const char *clu_bytes_string(const struct clu_bytes *bytes)
{
    return bytes->data ? bytes->data : "";
}

void clu_bytes_free(struct clu_bytes *bytes);

#endif
