/* The devices that this machine has. First calls to a driver race, so the caller serialises. */
#ifndef CLU_INVENTORY_H
#define CLU_INVENTORY_H

#include "device/hardware.h"

/* Devices of all platforms, described but not opened. */
struct clu_inventory {
    struct clu_hardware *devices;
    size_t count;
    char skipped[200]; /* why the last broken platform or device is missing, or "" */
};

/* Finds at least one, or fails and leaves nothing to free. */
clutil_status clu_inventory_take(struct clu_inventory *inventory,
                                 const struct clu_settings *settings);
void clu_inventory_free(struct clu_inventory *inventory);

/* Of the devices that are the same card as this one, the one to open. Usually that is itself. */
size_t clu_inventory_preferred(const struct clu_inventory *inventory, size_t device);

#endif
