/* Oclgrind is not thread-safe. Once a process has opened it, the runtime's threads take turns to
 * call the driver. Until then, a turn costs the test of a flag.
 *
 * A turn's lock is taken after all others. No call that blocks needs another thread of ours to
 * act, because whatever it waits for has been flushed. */
#ifndef CLU_TURNS_H
#define CLU_TURNS_H

#include <clutil-ext.h>

void clu_turns_require(void); /* for the rest of the process */

/* Turns nest. Those that end one after a call pass its result on. */
void clu_turn_begin(void);
void clu_turn_end(void);
cl_int clu_turn_end_with_code(cl_int code);
void *clu_turn_end_with_handle(void *handle);

#define CLU_IN_TURN(call) clu_turn_end_with_code((clu_turn_begin(), (call)))
#define CLU_MADE_IN_TURN(call) clu_turn_end_with_handle((clu_turn_begin(), (call)))

/* Every call that the runtime makes on what lives in a cl_context. test/oclgrind/run.sh checks
 * that. */
/* NOLINTBEGIN(*identifier-naming) */
#define clCreateBuffer(...) CLU_MADE_IN_TURN(clCreateBuffer(__VA_ARGS__))
#define clCreateCommandQueue(...) CLU_MADE_IN_TURN(clCreateCommandQueue(__VA_ARGS__))
#define clCreateKernel(...) CLU_MADE_IN_TURN(clCreateKernel(__VA_ARGS__))
#define clCreateProgramWithBinary(...) CLU_MADE_IN_TURN(clCreateProgramWithBinary(__VA_ARGS__))
#define clCreateProgramWithSource(...) CLU_MADE_IN_TURN(clCreateProgramWithSource(__VA_ARGS__))
#define clCreateSubBuffer(...) CLU_MADE_IN_TURN(clCreateSubBuffer(__VA_ARGS__))
#define clEnqueueMapBuffer(...) CLU_MADE_IN_TURN(clEnqueueMapBuffer(__VA_ARGS__))

#define clBuildProgram(...) CLU_IN_TURN(clBuildProgram(__VA_ARGS__))
#define clCreateKernelsInProgram(...) CLU_IN_TURN(clCreateKernelsInProgram(__VA_ARGS__))
#define clEnqueueBarrierWithWaitList(...) CLU_IN_TURN(clEnqueueBarrierWithWaitList(__VA_ARGS__))
#define clEnqueueCopyBuffer(...) CLU_IN_TURN(clEnqueueCopyBuffer(__VA_ARGS__))
#define clEnqueueCopyBufferRect(...) CLU_IN_TURN(clEnqueueCopyBufferRect(__VA_ARGS__))
#define clEnqueueFillBuffer(...) CLU_IN_TURN(clEnqueueFillBuffer(__VA_ARGS__))
#define clEnqueueMarkerWithWaitList(...) CLU_IN_TURN(clEnqueueMarkerWithWaitList(__VA_ARGS__))
#define clEnqueueNDRangeKernel(...) CLU_IN_TURN(clEnqueueNDRangeKernel(__VA_ARGS__))
#define clEnqueueReadBuffer(...) CLU_IN_TURN(clEnqueueReadBuffer(__VA_ARGS__))
#define clEnqueueReadBufferRect(...) CLU_IN_TURN(clEnqueueReadBufferRect(__VA_ARGS__))
#define clEnqueueUnmapMemObject(...) CLU_IN_TURN(clEnqueueUnmapMemObject(__VA_ARGS__))
#define clEnqueueWriteBuffer(...) CLU_IN_TURN(clEnqueueWriteBuffer(__VA_ARGS__))
#define clEnqueueWriteBufferRect(...) CLU_IN_TURN(clEnqueueWriteBufferRect(__VA_ARGS__))
#define clFinish(...) CLU_IN_TURN(clFinish(__VA_ARGS__))
#define clFlush(...) CLU_IN_TURN(clFlush(__VA_ARGS__))
#define clGetEventInfo(...) CLU_IN_TURN(clGetEventInfo(__VA_ARGS__))
#define clGetEventProfilingInfo(...) CLU_IN_TURN(clGetEventProfilingInfo(__VA_ARGS__))
#define clGetKernelArgInfo(...) CLU_IN_TURN(clGetKernelArgInfo(__VA_ARGS__))
#define clGetKernelInfo(...) CLU_IN_TURN(clGetKernelInfo(__VA_ARGS__))
#define clGetKernelWorkGroupInfo(...) CLU_IN_TURN(clGetKernelWorkGroupInfo(__VA_ARGS__))
#define clGetProgramBuildInfo(...) CLU_IN_TURN(clGetProgramBuildInfo(__VA_ARGS__))
#define clGetProgramInfo(...) CLU_IN_TURN(clGetProgramInfo(__VA_ARGS__))
#define clReleaseCommandQueue(...) CLU_IN_TURN(clReleaseCommandQueue(__VA_ARGS__))
#define clReleaseEvent(...) CLU_IN_TURN(clReleaseEvent(__VA_ARGS__))
#define clReleaseKernel(...) CLU_IN_TURN(clReleaseKernel(__VA_ARGS__))
#define clReleaseMemObject(...) CLU_IN_TURN(clReleaseMemObject(__VA_ARGS__))
#define clReleaseProgram(...) CLU_IN_TURN(clReleaseProgram(__VA_ARGS__))
#define clRetainEvent(...) CLU_IN_TURN(clRetainEvent(__VA_ARGS__))
#define clSetKernelArg(...) CLU_IN_TURN(clSetKernelArg(__VA_ARGS__))
#define clWaitForEvents(...) CLU_IN_TURN(clWaitForEvents(__VA_ARGS__))
/* NOLINTEND(*identifier-naming) */

#endif
