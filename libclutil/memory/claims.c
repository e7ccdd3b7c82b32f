#include "memory/claims.h"

#include <stdlib.h>

static bool claim(struct clu_tree *claims, size_t begin, size_t end)
{
    const struct clu_interval *const other = clu_tree_next(claims, NULL, begin, end);
    if (other)
        return other->begin == begin && other->end == end;
    struct clu_interval *const added = malloc(sizeof *added);
    if (!added)
        return false;
    *added = (struct clu_interval){.begin = begin, .end = end};
    clu_tree_insert(claims, added);
    return true;
}

bool clu_claim_window(const clutil_buffer *view, const clutil_device *device)
{
    if (view->offset % device->hardware->facts.alignment != 0)
        return false;
    if (!device->hardware->disjoint_windows || view->size == 0)
        return true;
    struct clu_storage *const storage = view->storage;
    pthread_mutex_lock(&storage->claims_lock);
    const bool claimed = claim(&storage->claims, view->offset, view->offset + view->size);
    pthread_mutex_unlock(&storage->claims_lock);
    return claimed;
}

void clu_claims_free(struct clu_storage *storage)
{
    while (storage->claims.root) {
        struct clu_interval *const first = storage->claims.root;
        clu_tree_remove(&storage->claims, first);
        free(first);
    }
    pthread_mutex_destroy(&storage->claims_lock);
}
