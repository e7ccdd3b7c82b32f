/* Which bytes of a buffer a device must hold in one allocation, to serve an access. */
#ifndef CLU_EXTENT_H
#define CLU_EXTENT_H

#include "memory/access.h"
#include "memory/replica.h"

/* Counted from the start of the storage. */
struct clu_need {
    struct clu_storage *storage; /* NULL if the access takes no room on the device */
    size_t begin, end;
    size_t anchor, alignment; /* the allocation starts a multiple of `alignment` from `anchor` */
    bool exact, is_image;
};

/* That of one of a command's accesses. Those that must share an allocation get the same. */
struct clu_need clu_need_of(const struct clu_access *accesses, size_t count, size_t index,
                            const clutil_device *device);

bool clu_extent_serves(const clutil_region *extent, const struct clu_need *need);
clutil_region clu_least_extent(const struct clu_need *need, const clutil_device *device);

/* These need the engine's lock. */

bool clu_is_on_another_device(const struct clu_storage *storage, const clutil_device *device);

/* What to allocate if there is room, so that later commands find their bytes in it too. */
clutil_region clu_preferred_extent(const struct clu_access *access, const struct clu_need *need,
                                   const clutil_device *device);
/* The latest used that serves, and takes at most so many bytes; or NULL. */
struct clu_replica *clu_replica_for(const struct clu_need *need, const clutil_device *device,
                                    size_t most);

#endif
