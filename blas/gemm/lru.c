#include "gemm/lru.h"

bool clb_lru_find(struct clb_lru *cache, size_t panel, size_t k_begin, size_t *line)
{
    bool hit = false;
    *line = 0;
    for (size_t i = 0; i < cache->count && !hit; i++) {
        const struct clb_lru_line *const held = &cache->lines[i];
        hit = held->last_use != 0 && held->panel == panel && held->k_begin == k_begin;
        if (hit || held->last_use < cache->lines[*line].last_use)
            *line = i;
    }
    cache->lines[*line] = (struct clb_lru_line){panel, k_begin, ++cache->clock};
    return hit;
}
