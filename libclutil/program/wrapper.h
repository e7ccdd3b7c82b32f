/* Generated kernels that let an unchanged kernel run on part of its grid and part of its buffers.
 *
 * A wrapper takes its kernel's arguments, and then a `long` for each buffer: the bytes to add to
 * the pointer. It calls the kernel as a function.
 *
 * A piece of a grid is launched with a global offset, which keeps get_global_id right. The other
 * work-item functions are redefined. They may be called from any function, so they cannot be given
 * an argument; the whole grid's size comes to them as the global offset of another dimension. */
#ifndef CLU_WRAPPER_H
#define CLU_WRAPPER_H

#include "program/build.h"
#include "program/bytes.h"

#define CLU_WRAPPER_PREFIX "clutil_wrapper_"
#define CLU_RENAMED_SUFFIX ".kernel"

/* What is compiled into the work-item functions. All zeros leaves them alone. */
struct clu_wrapping {
    size_t dimensions;
    size_t origin;       /* the whole grid's offset in its last dimension */
    size_t first_origin; /* and in its first, if it has three */
};

struct clu_wrapping clu_wrapping_for(const clutil_grid *whole);
/* What the driver gets for the ids [begin, end) of a fitted grid's last dimension. */
clutil_grid clu_piece_grid(const clutil_grid *whole, size_t begin, size_t end);

/* The first two go before the source, and the last after it. The second is for drivers with the
 * quirk `names_locals`: it gives the kernel its wrapper's name and CLU_RENAMED_SUFFIX. */
void clu_print_work_item_functions(struct clu_bytes *text, const struct clu_wrapping *wrapping);
void clu_print_renaming(struct clu_bytes *text, const struct clu_signature *kernel);
void clu_print_wrapper(struct clu_bytes *text, const struct clu_signature *kernel);

#endif
