/* Arrays from malloc that grow. */
#ifndef CLU_ARRAY_H
#define CLU_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>

/* Doubles the capacity. Without memory, returns the array as it was. */
static inline void *clu_array_grow(void *array, size_t *capacity, size_t item_size)
{
    const size_t wanted = *capacity ? 2 * *capacity : 4;
    void *const grown = realloc(array, wanted * item_size);
    *capacity = grown ? wanted : *capacity;
    return grown ? grown : array;
}

/* Makes room for one more item. False means no memory. */
#define CLU_RESERVE(array, count, capacity)                                                        \
    ((count) < (capacity) ||                                                                       \
     ((array) = clu_array_grow(array, &(capacity), sizeof *(array)), (count) < (capacity)))

#endif
