#include "loop/arrays.h"

#include <clutil-ext.h>

static clutil_arg array_arg(const void *from, void *to, size_t element_size, size_t elements,
                            bool split)
{
    return (clutil_arg){.kind = CLUTIL_ARG_ARRAY,
                        .as.array = {from, to, element_size, elements, split}};
}

clutil_arg clutil_arg_split_in(const void *array, size_t element_size, size_t elements)
{
    return array_arg(array, NULL, element_size, elements, true);
}

clutil_arg clutil_arg_split_out(void *array, size_t element_size, size_t elements)
{
    return array_arg(NULL, array, element_size, elements, true);
}

clutil_arg clutil_arg_split_in_out(void *array, size_t element_size, size_t elements)
{
    return array_arg(array, array, element_size, elements, true);
}

clutil_arg clutil_arg_shared(const void *array, size_t element_size, size_t elements)
{
    return array_arg(array, NULL, element_size, elements, false);
}

clutil_arg clutil_arg_chunk_begin(void)
{
    return (clutil_arg){.kind = CLUTIL_ARG_CHUNK_BEGIN};
}

clutil_arg clutil_arg_chunk_count(void)
{
    return (clutil_arg){.kind = CLUTIL_ARG_CHUNK_COUNT};
}

static uintptr_t address_of(const clutil_host_array *array)
{
    return (uintptr_t)(array->to ? array->to : array->from);
}

/* What is wrong with the array, or NULL. */
static const char *fault_of(const clutil_host_array *array, size_t padded_end)
{
    if (address_of(array) == 0)
        return "is NULL";
    if (array->elements == 0 || array->element_size == 0)
        return "has no elements";
    if (array->to && (!array->split || (array->from && array->from != array->to)))
        return "is of no kind that clutil makes";
    const size_t room = (UINTPTR_MAX - address_of(array)) / array->element_size / array->elements;
    return room < (array->split ? padded_end : 1) ? "is so large that its size overflows" : NULL;
}

static bool clash(const clutil_host_array *a, const clutil_host_array *b, size_t begin, size_t end)
{
    const uintptr_t a_first = address_of(a) + (a->split ? clu_array_bytes(a, begin) : 0);
    const uintptr_t b_first = address_of(b) + (b->split ? clu_array_bytes(b, begin) : 0);
    return (a->to || b->to) && a_first < address_of(b) + clu_array_bytes(b, end) &&
           b_first < address_of(a) + clu_array_bytes(a, end);
}

clutil_status clu_arrays_check(const clutil_arg *args, size_t count, size_t begin, size_t end,
                               size_t padding)
{
    for (size_t i = 0; i < count; i++) {
        const clutil_host_array *const array = clu_array_of(&args[i]);
        if (!array)
            continue;
        const char *const fault = fault_of(array, end + padding);
        if (fault)
            return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the array in argument %zu %s", i + 1, fault);
        for (size_t j = 0; j < i; j++)
            if (clu_array_of(&args[j]) && clash(clu_array_of(&args[j]), array, begin, end))
                return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                                   "the arrays in arguments %zu and %zu overlap, and one is "
                                   "written: to work in place, use one CLUTIL_SPLIT_IN_OUT",
                                   j + 1, i + 1);
    }
    return CLUTIL_OK;
}

static size_t add_footprint(size_t sum, size_t bytes)
{
    const size_t footprint = bytes > SIZE_MAX / 2 ? SIZE_MAX : clutil_buffer_footprint(bytes);
    return footprint > SIZE_MAX - sum ? SIZE_MAX : sum + footprint;
}

size_t clu_arrays_chunk_footprint(const clutil_arg *args, size_t count, size_t indices)
{
    size_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        const clutil_host_array *const array = clu_array_of(&args[i]);
        if (array && array->split)
            sum = add_footprint(sum, clu_array_bytes(array, indices));
    }
    return sum;
}

size_t clu_arrays_shared_footprint(const clutil_arg *args, size_t count)
{
    size_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        const clutil_host_array *const array = clu_array_of(&args[i]);
        if (array && !array->split)
            sum = add_footprint(sum, clu_array_bytes(array, 1));
        else if (args[i].kind == CLUTIL_ARG_BUFFER && args[i].as.access.buffer)
            sum = add_footprint(sum, clutil_buffer_size(args[i].as.access.buffer));
    }
    return sum;
}
