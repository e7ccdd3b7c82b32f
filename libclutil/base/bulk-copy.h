/* Copies of rows between places in host memory. */
#ifndef CLU_BULK_COPY_H
#define CLU_BULK_COPY_H

#include <stddef.h>

void clu_copy_rows(unsigned char *to, size_t to_pitch, const unsigned char *from, size_t from_pitch,
                   size_t width, size_t rows);

/* Spreads dense rows out, `pitch` apart, in memory too large to stay in the cache. With AVX-512 it
 * writes whole cache lines without first reading them, which spares a third of the traffic. */
void clu_bulk_copy(unsigned char *to, size_t pitch, const unsigned char *from, size_t width,
                   size_t rows);

#endif
