/* Every driver call is a critical section. And Oclgrind is not thread-safe: once a process has
 * opened it, the runtime holds one lock around them all.
 *
 * The lock is taken after all others. No call that blocks needs another thread of ours to
 * act, because whatever it waits for has been flushed. */
#ifndef CLU_DRIVER_LOCK_H
#define CLU_DRIVER_LOCK_H

#include <clutil-ext.h>

void clu_driver_lock_require(void); /* for the rest of the process */

/* The lock is recursive. The last two unlock after a call, and pass its result on. */
void clu_driver_lock(void);
void clu_driver_unlock(void);
cl_int clu_driver_unlock_with_code(cl_int code);
void *clu_driver_unlock_with_handle(void *handle);

#define CLU_LOCKED(call) clu_driver_unlock_with_code((clu_driver_lock(), (call)))
#define CLU_LOCKED_CREATE(call) clu_driver_unlock_with_handle((clu_driver_lock(), (call)))

/* Every call that the runtime makes on what lives in a cl_context. test/oclgrind/run.sh checks
 * that. */
/* NOLINTBEGIN(*identifier-naming) */
#define clCreateBuffer(...) CLU_LOCKED_CREATE(clCreateBuffer(__VA_ARGS__))
#define clCreateCommandQueue(...) CLU_LOCKED_CREATE(clCreateCommandQueue(__VA_ARGS__))
#define clCreateImage(...) CLU_LOCKED_CREATE(clCreateImage(__VA_ARGS__))
#define clCreateKernel(...) CLU_LOCKED_CREATE(clCreateKernel(__VA_ARGS__))
#define clCreateProgramWithBinary(...) CLU_LOCKED_CREATE(clCreateProgramWithBinary(__VA_ARGS__))
#define clCreateProgramWithSource(...) CLU_LOCKED_CREATE(clCreateProgramWithSource(__VA_ARGS__))
#define clCreateSampler(...) CLU_LOCKED_CREATE(clCreateSampler(__VA_ARGS__))
#define clCreateSubBuffer(...) CLU_LOCKED_CREATE(clCreateSubBuffer(__VA_ARGS__))
#define clEnqueueMapBuffer(...) CLU_LOCKED_CREATE(clEnqueueMapBuffer(__VA_ARGS__))

#define clBuildProgram(...) CLU_LOCKED(clBuildProgram(__VA_ARGS__))
#define clCreateKernelsInProgram(...) CLU_LOCKED(clCreateKernelsInProgram(__VA_ARGS__))
#define clEnqueueBarrierWithWaitList(...) CLU_LOCKED(clEnqueueBarrierWithWaitList(__VA_ARGS__))
#define clEnqueueCopyBuffer(...) CLU_LOCKED(clEnqueueCopyBuffer(__VA_ARGS__))
#define clEnqueueCopyBufferRect(...) CLU_LOCKED(clEnqueueCopyBufferRect(__VA_ARGS__))
#define clEnqueueCopyBufferToImage(...) CLU_LOCKED(clEnqueueCopyBufferToImage(__VA_ARGS__))
#define clEnqueueCopyImageToBuffer(...) CLU_LOCKED(clEnqueueCopyImageToBuffer(__VA_ARGS__))
#define clEnqueueFillBuffer(...) CLU_LOCKED(clEnqueueFillBuffer(__VA_ARGS__))
#define clEnqueueFillImage(...) CLU_LOCKED(clEnqueueFillImage(__VA_ARGS__))
#define clEnqueueMarkerWithWaitList(...) CLU_LOCKED(clEnqueueMarkerWithWaitList(__VA_ARGS__))
#define clEnqueueNDRangeKernel(...) CLU_LOCKED(clEnqueueNDRangeKernel(__VA_ARGS__))
#define clEnqueueReadBuffer(...) CLU_LOCKED(clEnqueueReadBuffer(__VA_ARGS__))
#define clEnqueueReadBufferRect(...) CLU_LOCKED(clEnqueueReadBufferRect(__VA_ARGS__))
#define clEnqueueReadImage(...) CLU_LOCKED(clEnqueueReadImage(__VA_ARGS__))
#define clEnqueueUnmapMemObject(...) CLU_LOCKED(clEnqueueUnmapMemObject(__VA_ARGS__))
#define clEnqueueWriteBuffer(...) CLU_LOCKED(clEnqueueWriteBuffer(__VA_ARGS__))
#define clEnqueueWriteBufferRect(...) CLU_LOCKED(clEnqueueWriteBufferRect(__VA_ARGS__))
#define clEnqueueWriteImage(...) CLU_LOCKED(clEnqueueWriteImage(__VA_ARGS__))
#define clFinish(...) CLU_LOCKED(clFinish(__VA_ARGS__))
#define clFlush(...) CLU_LOCKED(clFlush(__VA_ARGS__))
#define clGetEventInfo(...) CLU_LOCKED(clGetEventInfo(__VA_ARGS__))
#define clGetEventProfilingInfo(...) CLU_LOCKED(clGetEventProfilingInfo(__VA_ARGS__))
#define clGetKernelArgInfo(...) CLU_LOCKED(clGetKernelArgInfo(__VA_ARGS__))
#define clGetKernelInfo(...) CLU_LOCKED(clGetKernelInfo(__VA_ARGS__))
#define clGetKernelWorkGroupInfo(...) CLU_LOCKED(clGetKernelWorkGroupInfo(__VA_ARGS__))
#define clGetMemObjectInfo(...) CLU_LOCKED(clGetMemObjectInfo(__VA_ARGS__))
#define clGetProgramBuildInfo(...) CLU_LOCKED(clGetProgramBuildInfo(__VA_ARGS__))
#define clGetProgramInfo(...) CLU_LOCKED(clGetProgramInfo(__VA_ARGS__))
#define clGetSupportedImageFormats(...) CLU_LOCKED(clGetSupportedImageFormats(__VA_ARGS__))
#define clReleaseCommandQueue(...) CLU_LOCKED(clReleaseCommandQueue(__VA_ARGS__))
#define clReleaseEvent(...) CLU_LOCKED(clReleaseEvent(__VA_ARGS__))
#define clReleaseKernel(...) CLU_LOCKED(clReleaseKernel(__VA_ARGS__))
#define clReleaseMemObject(...) CLU_LOCKED(clReleaseMemObject(__VA_ARGS__))
#define clReleaseProgram(...) CLU_LOCKED(clReleaseProgram(__VA_ARGS__))
#define clReleaseSampler(...) CLU_LOCKED(clReleaseSampler(__VA_ARGS__))
#define clRetainEvent(...) CLU_LOCKED(clRetainEvent(__VA_ARGS__))
#define clRetainMemObject(...) CLU_LOCKED(clRetainMemObject(__VA_ARGS__))
#define clSetKernelArg(...) CLU_LOCKED(clSetKernelArg(__VA_ARGS__))
#define clWaitForEvents(...) CLU_LOCKED(clWaitForEvents(__VA_ARGS__))
/* NOLINTEND(*identifier-naming) */

#endif
