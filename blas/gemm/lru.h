/* Which tiles of one side a device holds. The least recently used makes room. */
#ifndef CLB_LRU_H
#define CLB_LRU_H

#include <stdbool.h>
#include <stddef.h>

struct clb_lru_line {
    size_t panel, k_begin;
    size_t last_use; /* 0 if the line is empty */
};

struct clb_lru {
    struct clb_lru_line *lines; /* start as zeros */
    size_t count, clock;
};

/* Stores the number of the tile's line. False if the caller must now fill that line. */
bool clb_lru_find(struct clb_lru *cache, size_t panel, size_t k_begin, size_t *line);

#endif
