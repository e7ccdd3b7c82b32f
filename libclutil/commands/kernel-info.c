/* What the program's own OpenCL calls need of a kernel. */
#include "base/error.h"
#include "base/numbers.h"
#include "commands/program.h"

#include <string.h>

/* NULL on failure. */
static const struct clu_instance *instance_on(const clutil_kernel *kernel,
                                              const clutil_device *device)
{
    if (!kernel || !device) {
        clutil_refuse_null(kernel ? "device" : "kernel");
        return NULL;
    }
    if (clu_kernel_check_context(kernel, device->context) ||
        clu_kernel_check(kernel, device->hardware))
        return NULL;
    return &kernel->instances[device->hardware->index];
}

/* A cl_kernel holds one set of arguments, so the library's own cannot be lent. */
cl_kernel clutil_kernel_create_cl_kernel(const clutil_kernel *kernel, const clutil_device *device)
{
    if (!instance_on(kernel, device))
        return clutil_null_handle("cl_kernel");
    cl_int code = CL_SUCCESS;
    cl_kernel made = clCreateKernel(kernel->program->builds[device->hardware->index].program,
                                    kernel->name, &code);
    return clu_handle_outcome(clu_check_cl(code, "clCreateKernel") ? NULL : made, "cl_kernel");
}

clutil_status clutil_kernel_describe(const clutil_kernel *kernel, const clutil_device *device,
                                     clutil_kernel_facts *facts)
{
    const struct clu_instance *const instance = instance_on(kernel, device);
    if (!instance || !facts)
        return instance ? clutil_refuse_null("facts") : clutil_last_status();
    if (clu_check_struct_size(facts->size, "clutil_kernel_facts") != CLUTIL_OK)
        return clutil_last_status();
    clutil_kernel_facts known = {facts->size, .local_memory = instance->local_memory};
    memcpy(known.required_group, instance->required_group, sizeof known.required_group);
    cl_int code =
        clGetKernelWorkGroupInfo(instance->kernel, device->hardware->id, CL_KERNEL_WORK_GROUP_SIZE,
                                 sizeof(size_t), &known.max_group_size, NULL);
    if (code == CL_SUCCESS)
        code = clGetKernelWorkGroupInfo(instance->kernel, device->hardware->id,
                                        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                                        sizeof(size_t), &known.preferred_multiple, NULL);
    if (code == CL_SUCCESS)
        memcpy(facts, &known, clu_min(known.size, sizeof known));
    return clu_outcome(clu_check_cl(code, "clGetKernelWorkGroupInfo"));
}
