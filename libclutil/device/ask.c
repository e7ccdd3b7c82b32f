#include "device/ask.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static cl_int query(const struct clu_hardware *device, cl_uint what, size_t size, void *value,
                    size_t *needed)
{
    return what == CL_PLATFORM_NAME ? clGetPlatformInfo(device->platform, what, size, value, needed)
                                    : clGetDeviceInfo(device->id, what, size, value, needed);
}

static bool succeeds(struct clu_inquiry *inquiry, cl_int code)
{
    inquiry->status = clu_check_cl(code, "asking a device about itself");
    return inquiry->status == CLUTIL_OK;
}

void clu_ask(struct clu_inquiry *inquiry, cl_device_info what, size_t size, void *value)
{
    if (inquiry->status == CLUTIL_OK)
        succeeds(inquiry, query(inquiry->device, what, size, value, NULL));
}

size_t clu_ask_uint(struct clu_inquiry *inquiry, cl_device_info what)
{
    cl_uint value = 0;
    clu_ask(inquiry, what, sizeof value, &value);
    return value;
}

size_t clu_ask_bytes(struct clu_inquiry *inquiry, cl_device_info what)
{
    cl_ulong value = 0;
    clu_ask(inquiry, what, sizeof value, &value);
    return value < SIZE_MAX ? (size_t)value : SIZE_MAX;
}

bool clu_ask_if_known(struct clu_inquiry *inquiry, cl_device_info what, size_t size, void *value)
{
    if (inquiry->status != CLUTIL_OK)
        return false;
    const cl_int code = query(inquiry->device, what, size, value, NULL);
    return code != CL_INVALID_VALUE && succeeds(inquiry, code);
}

void *clu_ask_array(struct clu_inquiry *inquiry, cl_uint what, size_t zeros_after)
{
    size_t size = 0;
    if (inquiry->status != CLUTIL_OK ||
        !succeeds(inquiry, query(inquiry->device, what, 0, NULL, &size)))
        return NULL;
    void *const value = calloc(size + zeros_after, 1);
    if (!value)
        inquiry->status = clu_fail_memory();
    else if (size > 0)
        clu_ask(inquiry, what, size, value);
    return value;
}

/* Some drivers pad their names with blanks. */
char *clu_ask_string(struct clu_inquiry *inquiry, cl_uint what)
{
    char *const string = clu_ask_array(inquiry, what, 1);
    if (string) {
        const struct clu_text trimmed = clu_text_of(string);
        memmove(string, trimmed.at, trimmed.length);
        string[trimmed.length] = '\0';
    }
    return string;
}
