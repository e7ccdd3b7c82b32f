/* Names for clutil's statuses and for OpenCL's error codes. */
#include "base/error.h"
#include "base/numbers.h"

static const struct {
    const char *name, *text;
} statuses[] = {
#define DESCRIBE(name, value, text) [value] = {#name, text},
    CLUTIL_STATUS_LIST(DESCRIBE)
#undef DESCRIBE
};

/* Indexed by the code's negative. */
#define NAME(code) [-(code)] = #code
static const char *const cl_names[] = {
    NAME(CL_DEVICE_NOT_FOUND),
    NAME(CL_DEVICE_NOT_AVAILABLE),
    NAME(CL_COMPILER_NOT_AVAILABLE),
    NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    NAME(CL_OUT_OF_RESOURCES),
    NAME(CL_OUT_OF_HOST_MEMORY),
    NAME(CL_PROFILING_INFO_NOT_AVAILABLE),
    NAME(CL_MEM_COPY_OVERLAP),
    NAME(CL_BUILD_PROGRAM_FAILURE),
    NAME(CL_MAP_FAILURE),
    NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET),
    NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    NAME(CL_DEVICE_PARTITION_FAILED),
    NAME(CL_KERNEL_ARG_INFO_NOT_AVAILABLE),
    NAME(CL_INVALID_VALUE),
    NAME(CL_INVALID_PLATFORM),
    NAME(CL_INVALID_DEVICE),
    NAME(CL_INVALID_CONTEXT),
    NAME(CL_INVALID_QUEUE_PROPERTIES),
    NAME(CL_INVALID_COMMAND_QUEUE),
    NAME(CL_INVALID_HOST_PTR),
    NAME(CL_INVALID_MEM_OBJECT),
    NAME(CL_INVALID_BINARY),
    NAME(CL_INVALID_BUILD_OPTIONS),
    NAME(CL_INVALID_PROGRAM),
    NAME(CL_INVALID_PROGRAM_EXECUTABLE),
    NAME(CL_INVALID_KERNEL_NAME),
    NAME(CL_INVALID_KERNEL_DEFINITION),
    NAME(CL_INVALID_KERNEL),
    NAME(CL_INVALID_ARG_INDEX),
    NAME(CL_INVALID_ARG_VALUE),
    NAME(CL_INVALID_ARG_SIZE),
    NAME(CL_INVALID_KERNEL_ARGS),
    NAME(CL_INVALID_WORK_DIMENSION),
    NAME(CL_INVALID_WORK_GROUP_SIZE),
    NAME(CL_INVALID_WORK_ITEM_SIZE),
    NAME(CL_INVALID_GLOBAL_OFFSET),
    NAME(CL_INVALID_EVENT_WAIT_LIST),
    NAME(CL_INVALID_EVENT),
    NAME(CL_INVALID_OPERATION),
    NAME(CL_INVALID_BUFFER_SIZE),
    NAME(CL_INVALID_GLOBAL_WORK_SIZE),
    NAME(CL_INVALID_DEVICE_PARTITION_COUNT),
};
#undef NAME

const char *clutil_status_name(clutil_status status)
{
    return (size_t)status < CLU_LENGTH(statuses) ? statuses[status].name : "an unknown status";
}

const char *clutil_status_text(clutil_status status)
{
    return (size_t)status < CLU_LENGTH(statuses) ? statuses[status].text : "an unknown status";
}

clutil_status clutil_fail_cl(cl_int code, const char *what)
{
    const size_t index = 0 - (size_t)code;
    const char *const name = index < CLU_LENGTH(cl_names) ? cl_names[index] : NULL;
    const clutil_status status = code == CL_OUT_OF_HOST_MEMORY ? CLUTIL_ERROR_HOST_MEMORY
                                 : code == CL_MEM_OBJECT_ALLOCATION_FAILURE
                                     ? CLUTIL_ERROR_DEVICE_MEMORY
                                     : CLUTIL_ERROR_DRIVER;
    return clutil_fail(status, "%s: %s (%d)", what, name ? name : "OpenCL error", code);
}
