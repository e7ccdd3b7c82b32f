/* Copies into memory that is too large to stay in the cache. */
#ifndef CLU_BULK_COPY_H
#define CLU_BULK_COPY_H

#include <stddef.h>

/* Spreads dense rows out, `pitch` apart. Where the processor can, it writes whole cache lines
 * without first reading them, which spares the host's memory a third of the copy's traffic. */
void clu_bulk_copy(unsigned char *to, size_t pitch, const unsigned char *from, size_t width,
                   size_t rows);

#endif
