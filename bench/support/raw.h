/* Plain OpenCL on one of clutil's devices, for baselines. Failures end the program. */
#ifndef BENCH_RAW_H
#define BENCH_RAW_H

#include "bench.h"

#include <clutil-ext.h>

#define BENCH_CL(call) bench_check_cl(call, #call)
void bench_check_cl(cl_int code, const char *what);

/* The first GPU, or else the first device. */
clutil_device *bench_main_device(clutil_context *context);

cl_command_queue bench_raw_queue(const clutil_device *device);
cl_mem bench_raw_buffer(const clutil_device *device, size_t bytes); /* of zeros */
cl_kernel bench_raw_kernel(const clutil_device *device, const char *source, const char *name);

#endif
