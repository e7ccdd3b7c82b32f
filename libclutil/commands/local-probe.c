/* The probe goes straight to the driver, so that no future, trace or wait of the program's sees it.
 */
#include "commands/local-probe.h"

#include "base/error.h"
#include "commands/program.h"

enum { GROUP = 16, ITEMS = 64 * GROUP };

/* Each work-item stores the id of its mirror image in its group. */
static const char source[] = "kernel void mirror(global uint *out)\n"
                             "{\n"
                             "    local uint ids[16];\n"
                             "    ids[get_local_id(0)] = get_global_id(0);\n"
                             "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                             "    out[get_global_id(0)] = ids[15 - get_local_id(0)];\n"
                             "}\n"
                             "kernel void caller(global uint *out) { mirror(out); }\n";

static clutil_status run(cl_kernel kernel, const struct clu_hardware *hardware,
                         cl_uint ids[static ITEMS])
{
    cl_command_queue queue = clu_cl_queue_create(hardware, false);
    if (!queue)
        return clutil_last_status();
    cl_int code = CL_SUCCESS;
    const size_t items = ITEMS, group = GROUP, bytes = ITEMS * sizeof *ids;
    cl_mem out = clCreateBuffer(hardware->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    if (code == CL_SUCCESS) {
        code = clSetKernelArg(kernel, 0, sizeof(cl_mem), &out);
        if (code == CL_SUCCESS)
            code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
        if (code == CL_SUCCESS)
            code = clEnqueueReadBuffer(queue, out, CL_TRUE, 0, bytes, ids, 0, NULL, NULL);
        clFinish(queue);
        clReleaseMemObject(out);
    }
    clReleaseCommandQueue(queue);
    return clu_check_cl(code, "trying local variables in a called kernel");
}

static clutil_status probe(const clutil_device *device, bool *work)
{
    const struct clu_source text = {
        .text = source, .name = "the probe of local variables", .no_division_by_zero = true};
    clutil_program *const program =
        clu_program_create(device->context, &text, device, CLUTIL_UNTYPED);
    *work = false;
    if (!program)
        return clutil_last_status() == CLUTIL_ERROR_BUILD ? CLUTIL_OK : clutil_last_status();
    const clutil_kernel *const kernel = clutil_program_kernel(program, "caller");
    cl_uint ids[ITEMS] = {0};
    const clutil_status status =
        kernel ? run(kernel->instances[device->hardware->index].kernel, device->hardware, ids)
               : clutil_last_status();
    clu_program_free(program);
    *work = true;
    for (cl_uint i = 0; i < ITEMS; i++)
        *work &= ids[i] == (i ^ (GROUP - 1));
    return status;
}

clutil_status clu_probe_locals(clutil_device *device, bool *work)
{
    if (device->callee_locals == CLU_UNTRIED) {
        if (probe(device, work) != CLUTIL_OK)
            return clutil_last_status();
        device->callee_locals = *work ? CLU_WORKS : CLU_FAILS;
    }
    *work = device->callee_locals == CLU_WORKS;
    return CLUTIL_OK;
}
