/* A sub-device is made once and never released. PoCL does not count its own uses of one, so a
 * worker thread that is still tidying up after the last command would read freed memory. */
#include "device/subdevices.h"

#include "base/error.h"

#include <stdlib.h>

struct partition {
    struct partition *next;
    cl_device_id whole;
    size_t parts;
    cl_device_id ids[];
};

static struct partition *partitions;

static struct partition *refuse(const struct clu_hardware *whole, size_t parts, cl_int code)
{
    const clutil_status status = clutil_fail_cl(code, "clCreateSubDevices");
    clutil_fail(status == CLUTIL_ERROR_HOST_MEMORY ? status : CLUTIL_ERROR_UNSUPPORTED,
                "device %zu, %s, cannot be split into %zu parts: %s", whole->index,
                whole->facts.name, parts, clutil_last_error());
    return NULL;
}

static struct partition *split(const struct clu_hardware *whole, size_t parts)
{
    const size_t units_each = whole->facts.compute_units / parts;
    const cl_device_partition_property how[] = {CL_DEVICE_PARTITION_EQUALLY,
                                                (cl_device_partition_property)units_each, 0};
    /* The driver makes as many as fit, which may be more than were asked for. */
    cl_uint count = 0;
    cl_int code = clCreateSubDevices(whole->id, how, 0, NULL, &count);
    if (code != CL_SUCCESS || count < parts)
        return refuse(whole, parts, code != CL_SUCCESS ? code : CL_DEVICE_PARTITION_FAILED);

    struct partition *const made = malloc(sizeof *made + count * sizeof *made->ids);
    if (!made) {
        clu_fail_memory();
        return NULL;
    }
    *made = (struct partition){.next = partitions, .whole = whole->id, .parts = parts};
    code = clCreateSubDevices(whole->id, how, count, made->ids, NULL);
    if (code != CL_SUCCESS) {
        free(made);
        return refuse(whole, parts, code);
    }
    return partitions = made;
}

clutil_status clu_subdevice(const struct clu_hardware *whole, size_t part, size_t parts,
                            cl_device_id *id)
{
    const struct partition *found = partitions;
    while (found && (found->whole != whole->id || found->parts != parts))
        found = found->next;
    if (!found)
        found = split(whole, parts);
    if (!found)
        return clutil_last_status();
    *id = found->ids[part];
    return CLUTIL_OK;
}
