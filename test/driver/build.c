/* Builds, with the faults of NVIDIA's compiler. Nothing here needs the lock. */
#include "layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DESCRIBE "-cl-kernel-arg-info"
/* The check for aliases needs descriptions even where the program did not ask for them. */
#define UNASKED "-DSTRICT_UNASKED"

static const char bad_ptx[] =
    "ptxas application ptx input, line 259; fatal   : Parsing error near '}': syntax error";

bool program_is_described(cl_program program)
{
    cl_device_id device = NULL;
    size_t size = 0;
    real.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof device, &device, NULL);
    real.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, 0, NULL, &size);
    char *options = layer_alloc(size + 1, 1);
    real.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, size, options, NULL);
    const bool described = strstr(options, DESCRIBE) && !strstr(options, UNASKED);
    free(options);
    return described;
}

static bool describes_parameterless_kernel(cl_program program)
{
    cl_uint count = 0;
    if (!program_is_described(program) || real.clCreateKernelsInProgram(program, 0, NULL, &count))
        return false;
    cl_kernel *kernels = layer_alloc(count, sizeof *kernels);
    if (real.clCreateKernelsInProgram(program, count, kernels, NULL))
        count = 0;
    bool found = false;
    for (cl_uint i = 0; i < count; i++) {
        cl_uint parameters = 0;
        clGetKernelInfo(kernels[i], CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL);
        found |= parameters == 0;
        real.clReleaseKernel(kernels[i]);
    }
    free(kernels);
    return found;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *user)
{
    cl_int code = call_begin(__func__, program, STRICT_PROGRAM);
    if (code)
        return code;
    options = options ? options : "";
    const char *added = strstr(options, DESCRIBE) ? "" : " " DESCRIBE " " UNASKED;
    const size_t size = strlen(options) + strlen(added) + 1;
    char *all = layer_alloc(size, 1);
    snprintf(all, size, "%s%s", options, added);
    code = real.clBuildProgram(program, count, devices, all, notify, user);
    free(all);
    if (code == CL_BUILD_PROGRAM_FAILURE && *added) /* the real driver may have the fault itself */
        return real.clBuildProgram(program, count, devices, options, notify, user);
    return !code && describes_parameterless_kernel(program) ? CL_BUILD_PROGRAM_FAILURE : code;
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t room, void *value, size_t *size)
{
    if (name == CL_PROGRAM_BUILD_LOG && describes_parameterless_kernel(program))
        return answer(bad_ptx, sizeof bad_ptx, room, value, size);
    return real.clGetProgramBuildInfo(program, device, name, room, value, size);
}
