/* Arguments of one launch that name the same bytes. */
#ifndef CLU_ALIASING_H
#define CLU_ALIASING_H

#include "commands/call.h"
#include "program/signature.h"

/* OpenCL leaves it undefined what a kernel does through different cl_mems over the same bytes, if
 * it writes one. */
static inline bool clu_views_clash(const struct clu_access *a, const struct clu_access *b)
{
    return (a->writes || b->writes) && clu_views_overlap(a->buffer, b->buffer) &&
           !clu_same_view(a->buffer, b->buffer);
}

/* Gives such views allocations of their own. Refuses two that write the same bytes. */
clutil_status clu_separate_views(struct clu_access *accesses, size_t count, const char *kernel);

/* Refuses a split launch in which one piece could touch what another writes. */
clutil_status clu_check_split_aliasing(const struct clu_call *call,
                                       const struct clu_signature *signature);

#endif
