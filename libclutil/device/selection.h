/* Which devices to open. These functions ask neither a driver nor the environment. */
#ifndef CLU_SELECTION_H
#define CLU_SELECTION_H

#include "device/inventory.h"
#include "device/ranks.h"

struct clu_pick {
    size_t device;      /* in the inventory */
    size_t part, parts; /* the whole device is part 0 of 1 */
    bool by_index;
};

struct clu_selection {
    struct clu_pick *picks; /* from malloc */
    size_t count;
    size_t ranks; /* the processes known to use these devices, this one included */
};

/* Each picks at least one, or fails and leaves nothing to free. `origin` names the list. */
clutil_status clu_select(struct clu_selection *selection, const struct clu_inventory *inventory,
                         const char *list, const char *origin);
clutil_status clu_select_default(struct clu_selection *selection,
                                 const struct clu_inventory *inventory, struct clu_rank rank);

#endif
