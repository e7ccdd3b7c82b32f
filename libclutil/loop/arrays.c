#include "loop/arrays.h"

#include "base/numbers.h"
#include "commands/launch-call.h"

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

struct span {
    uintptr_t begin, end;
    bool written;
};

/* The host memory that the loop touches through an argument. */
static struct span span_of(const struct clu_call *call, size_t index, size_t begin, size_t end)
{
    const clutil_arg *const arg = &call->args[index];
    const clutil_host_array *const array = clu_array_of(arg);
    if (array)
        return (struct span){address_of(array) + (array->split ? clu_array_bytes(array, begin) : 0),
                             address_of(array) + clu_array_bytes(array, end), array->to != NULL};
    if (!clu_arg_splits(arg))
        return (struct span){0};
    const uintptr_t first = (uintptr_t)arg->as.split.host + arg->as.split.offset;
    return (struct span){first, first + arg->as.split.size, clu_call_writes(call, index)};
}

static bool clash(struct span a, struct span b)
{
    return (a.written || b.written) && clu_max(a.begin, b.begin) < clu_min(a.end, b.end);
}

clutil_status clu_arrays_check(const struct clu_call *call, size_t begin, size_t end)
{
    const size_t padding = clu_max(call->grid.group[call->grid.dimensions - 1], 1) - 1;
    for (size_t i = 0; i < call->count; i++) {
        const clutil_host_array *const array = clu_array_of(&call->args[i]);
        const char *const fault = array ? fault_of(array, end + padding) : NULL;
        if (fault)
            return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the array in argument %zu %s", i + 1, fault);
        for (size_t j = 0; j < i; j++)
            if (clash(span_of(call, j, begin, end), span_of(call, i, begin, end)))
                return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                                   "the arrays in arguments %zu and %zu overlap, and one is "
                                   "written: to work in place, use one %s",
                                   j + 1, i + 1, array ? "CLUTIL_SPLIT_IN_OUT" : "parameter");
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
        else if (clu_arg_reduces(&args[i]))
            sum = add_footprint(sum, args[i].as.split.size);
        else if (args[i].kind == CLUTIL_ARG_BUFFER && args[i].as.access.buffer)
            sum = add_footprint(sum, clutil_buffer_size(args[i].as.access.buffer));
    }
    return sum;
}
