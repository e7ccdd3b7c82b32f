#include "base/bulk-copy.h"

#include <string.h>

void clu_copy_rows(unsigned char *to, size_t to_pitch, const unsigned char *from, size_t from_pitch,
                   size_t width, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        memcpy(to + row * to_pitch, from + row * from_pitch, width);
}

#ifdef __x86_64__
#include <immintrin.h>
#include <stdint.h>

enum {
    LINE = sizeof(__m512i),
    NARROWEST_ROW = 16 * LINE, /* in a narrower one, the lines at its ends count for too much */
    READ_AHEAD = 32 * LINE,
};

__attribute__((target("avx512f"))) static void stream_row(unsigned char *to,
                                                          const unsigned char *from, size_t width)
{
    size_t at = -(uintptr_t)to % LINE;
    memcpy(to, from, at);
    for (; at + LINE <= width; at += LINE) {
        _mm_prefetch(from + at + READ_AHEAD, _MM_HINT_T1);
        _mm512_stream_si512((void *)(to + at), _mm512_loadu_si512(from + at));
    }
    memcpy(to + at, from + at, width - at);
}
#endif

void clu_bulk_copy(unsigned char *to, size_t pitch, const unsigned char *from, size_t width,
                   size_t rows)
{
#ifdef __x86_64__
    if (width >= NARROWEST_ROW && __builtin_cpu_supports("avx512f")) {
        for (size_t row = 0; row < rows; row++)
            stream_row(to + row * pitch, from + row * width, width);
        _mm_sfence(); /* a lock does not order such stores */
        return;
    }
#endif
    clu_copy_rows(to, pitch, from, width, width, rows);
}
