/* A context's gemm mode and shelves. */
#ifndef CLB_CHOICE_H
#define CLB_CHOICE_H

#include "tiles/shelf.h"

/* Lasts until the context closes. NULL on failure. */
struct clb_shelf *clb_shelf_for(clutil_device *device, enum clb_precision precision);

#endif
