/* The file in the cache folder that carries measured rates from one process to the next. Trouble
 * with it is no failure, as rates can be measured again. */
#ifndef CLU_MODEL_FILE_H
#define CLU_MODEL_FILE_H

#include <stddef.h>
#include <stdint.h>

struct clu_rate {
    uint64_t key; /* of a device and a kind of work; 0 in an unused entry */
    double seconds_per_unit;
};

/* Returns how many it read: 0 if the file is missing, damaged or of another version. */
size_t clu_rates_read(const char *folder, struct clu_rate *rates, size_t capacity);
void clu_rates_write(const char *folder, const struct clu_rate *rates, size_t count);

#endif
