/* Pinned memory, as Intel's and AMD's drivers treat it. */
#include "layer.h"

#include <stdlib.h>

enum { FORCE_HOST_MEMORY_INTEL = 1 << 20, ALLOW_UNRESTRICTED_SIZE_INTEL = 1 << 23 };

static struct mapping {
    struct mapping *next;
    cl_context context;
    uintptr_t begin, end;
} * mappings;

cl_int check_pinning(cl_mem_flags *flags, size_t size)
{
    const cl_mem_flags given = *flags;
    layer_lock();
    if (!settings.intel_gpu)
        return layer_unlock(CL_SUCCESS);
    *flags &= ~(cl_mem_flags)(FORCE_HOST_MEMORY_INTEL | ALLOW_UNRESTRICTED_SIZE_INTEL);
    if (given & CL_MEM_ALLOC_HOST_PTR && !(given & FORCE_HOST_MEMORY_INTEL))
        return layer_unlock(
            layer_violation(CL_INVALID_VALUE, "clCreateBuffer: Intel's driver pins video memory"));
    const bool fits = size <= STRICT_INTEL_MAX_BUFFER || given & ALLOW_UNRESTRICTED_SIZE_INTEL;
    return layer_unlock(fits ? CL_SUCCESS : CL_INVALID_BUFFER_SIZE);
}

void pinned_add(cl_mem mem, const void *host, size_t size)
{
    struct mapping *const added = layer_alloc(1, sizeof *added);
    layer_lock();
    const struct object *const object = object_find(mem, STRICT_MEM);
    *added = (struct mapping){mappings, object ? object->context : NULL, (uintptr_t)host,
                              (uintptr_t)host + size};
    mappings = added;
    layer_unlock(CL_SUCCESS);
}

/* The link to the mapping that holds the address, or the list's last link. */
static struct mapping **find(const void *host)
{
    struct mapping **link = &mappings;
    while (*link && ((uintptr_t)host < (*link)->begin || (uintptr_t)host >= (*link)->end))
        link = &(*link)->next;
    return link;
}

void pinned_remove(const void *host)
{
    layer_lock();
    struct mapping **const link = find(host), *const found = *link;
    if (found)
        *link = found->next;
    layer_unlock(CL_SUCCESS);
    free(found);
}

cl_int check_pinned_use(const char *function, cl_command_queue queue, const void *host)
{
    layer_lock();
    const struct mapping *const mapping = settings.amd ? *find(host) : NULL;
    const struct object *const user = object_find(queue, STRICT_QUEUE);
    if (!mapping || !user || mapping->context == user->context)
        return layer_unlock(CL_SUCCESS);
    return layer_unlock(layer_violation(
        CL_INVALID_VALUE, "%s: AMD's driver is slow with memory that another device pinned",
        function));
}
