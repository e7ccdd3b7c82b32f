/* What a command touches, and how it reaches that memory. */
#ifndef CLU_ACCESS_H
#define CLU_ACCESS_H

#include "memory/buffer.h"

/* What an access asks of the allocation that serves it. */
enum clu_binding {
    CLU_BIND_VIEW,    /* a kernel's: a cl_mem that starts with the view, and holds all of it */
    CLU_BIND_COPY,    /* the same in an allocation of its own, apart from views that it overlaps */
    CLU_BIND_SHIFTED, /* a wrapped kernel's: it holds the region, and is aligned as the view is */
    CLU_BIND_OFFSET,  /* a foreign command's: it holds the view, at an offset that is passed on */
    CLU_BIND_BYTES,   /* a transfer's or a fill's: it holds the region */
    CLU_BIND_HOST,    /* the host's replica, though the command runs on a device */
    CLU_BIND_HOME,    /* the program's own cl_mem, wherever the command runs */
    CLU_BIND_IMAGE,   /* a kernel's: an image object */
};

/* A checked access. Its region is tidy or empty, and counts from the buffer or the pointer. */
struct clu_access {
    clutil_buffer *buffer;
    const void *host; /* in place of a buffer */
    clutil_region region;
    enum clu_binding binding;
    bool reads, writes;
    bool through_parent; /* even an aligned view gets no sub-buffer */
    bool partial;        /* the rest of the buffer is for other devices, or for later */
};

/* Checks a caller's access. CLUTIL_ACCESS_DEFAULT means read and written. */
clutil_status clu_access_check(struct clu_access *checked, const clutil_access *access,
                               const clutil_context *context);

static inline clutil_region clu_in_storage(const struct clu_access *access)
{
    return clu_region_shift(access->region, access->buffer->offset);
}

#endif
