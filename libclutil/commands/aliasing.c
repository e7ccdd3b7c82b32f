#include "commands/aliasing.h"

#include "commands/rows.h"

static bool share_bytes(const clutil_region *a, const clutil_region *b)
{
    return a->width && b->width && clu_regions_overlap(a, b);
}

static void set_apart(struct clu_access *accesses, size_t count, const clutil_buffer *view)
{
    for (size_t i = 0; i < count && !clu_buffer_is_whole(view); i++)
        if (clu_same_view(accesses[i].buffer, view))
            accesses[i].binding = CLU_BIND_COPY;
}

clutil_status clu_separate_views(struct clu_access *accesses, size_t count, const char *kernel)
{
    for (const struct clu_access *a = accesses; a < accesses + count; a++) {
        for (const struct clu_access *b = accesses; b < a; b++) {
            if (a->buffer->storage == b->buffer->storage && (a->writes || b->writes) &&
                (a->binding == CLU_BIND_IMAGE || b->binding == CLU_BIND_IMAGE))
                return clutil_fail(
                    CLUTIL_ERROR_ARGUMENT,
                    "kernel %s writes an image that it also reaches through another parameter",
                    kernel);
            if (!clu_views_clash(a, b))
                continue;
            const clutil_region x = clu_in_storage(a), y = clu_in_storage(b);
            if (a->writes && b->writes && share_bytes(&x, &y))
                return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                                   "kernel %s would write the same bytes through two views that "
                                   "overlap; mark one CLUTIL_READ, or narrow it with CLUTIL_PART",
                                   kernel);
            set_apart(accesses, count, a->buffer);
            set_apart(accesses, count, b->buffer);
        }
    }
    return CLUTIL_OK;
}

/* Counted in the storage. A bad access is refused later, by name. */
static clutil_region reach_of(const struct clu_call *call, size_t index)
{
    const clutil_access given = clu_whole_access(call, index);
    struct clu_access access;
    return clu_access_check(&access, &given, given.buffer->storage->context)
               ? clu_row(0, 0)
               : clu_in_storage(&access);
}

/* Whether every piece has the same bytes through both, and no others: a kernel working in place. */
static bool have_same_rows(const clutil_arg *a, const clutil_arg *b)
{
    const clutil_split_access *const x = &a->as.split, *const y = &b->as.split;
    if (a->kind != b->kind || !clu_arg_splits(a) || clu_arg_reduces(a) ||
        !clu_same_view(x->buffer, y->buffer) || x->offset != y->offset)
        return false;
    if (a->kind == CLUTIL_ARG_MAPPED)
        return x->by.mapper.function == y->by.mapper.function &&
               x->by.mapper.user == y->by.mapper.user;
    return x->by.rows.size == y->by.rows.size && x->by.rows.halo == 0 && y->by.rows.halo == 0;
}

clutil_status clu_check_split_aliasing(const struct clu_call *call,
                                       const struct clu_signature *signature)
{
    for (size_t i = 0; i < call->count; i++) {
        const clutil_arg *const written = &call->args[i];
        if (!clu_arg_splits(written) || !clu_arg_writes(written, &signature->parameters[i]))
            continue;
        for (size_t j = 0; j < call->count; j++) {
            const clutil_arg *const other = &call->args[j];
            if (j == i || !clu_arg_buffer(other) ||
                clu_arg_buffer(other)->storage != written->as.split.buffer->storage)
                continue;
            const clutil_region x = reach_of(call, i), y = reach_of(call, j);
            if (share_bytes(&x, &y) && !have_same_rows(written, other))
                return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                                   "kernel %s writes through %s what it also reaches through %s, "
                                   "so its pieces would race; give it two buffers",
                                   signature->name, signature->parameters[i].name,
                                   signature->parameters[j].name);
        }
    }
    return CLUTIL_OK;
}
