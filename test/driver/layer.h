/* What the files of the strict driver share. One lock guards all of it; a function here expects the
 * caller to hold that lock unless its comment says otherwise. */
#ifndef STRICT_LAYER_H
#define STRICT_LAYER_H

#include "strict.h"

#include <pthread.h>

/* clang-format off */
#define LAYER_FUNCTIONS(X) \
    X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) \
    X(clCreateSubDevices) X(clRetainDevice) X(clReleaseDevice) \
    X(clCreateContext) X(clRetainContext) X(clReleaseContext) \
    X(clCreateCommandQueue) X(clRetainCommandQueue) X(clReleaseCommandQueue) \
    X(clFlush) X(clFinish) \
    X(clCreateBuffer) X(clCreateSubBuffer) X(clRetainMemObject) X(clReleaseMemObject) \
    X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clBuildProgram) \
    X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clRetainProgram) X(clReleaseProgram) \
    X(clCreateKernel) X(clCreateKernelsInProgram) X(clSetKernelArg) X(clGetKernelArgInfo) \
    X(clRetainKernel) X(clReleaseKernel) \
    X(clWaitForEvents) X(clGetEventInfo) X(clGetEventProfilingInfo) X(clReleaseEvent) \
    X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer) \
    X(clEnqueueReadBufferRect) X(clEnqueueWriteBufferRect) X(clEnqueueCopyBufferRect) \
    X(clEnqueueFillBuffer) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject) \
    X(clCreateImage) X(clEnqueueReadImage) X(clEnqueueWriteImage) X(clEnqueueFillImage) \
    X(clEnqueueCopyBufferToImage) X(clEnqueueCopyImageToBuffer) \
    X(clEnqueueMigrateMemObjects) X(clEnqueueNDRangeKernel) \
    X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrierWithWaitList)
/* clang-format on */

/* The loader's own functions. */
extern struct real_functions {
#define LAYER_POINTER(name) __typeof__ (&(name))(name);
    LAYER_FUNCTIONS(LAYER_POINTER)
#undef LAYER_POINTER
} real;

/* ---- control.c ------------------------------------------------------------------------------- */

extern struct layer_settings {
    uint64_t seed;
    unsigned delay_microseconds, nvidia_capability;
    unsigned kernel_latency; /* in microseconds */
    size_t slow_device;
    unsigned slow_factor; /* 0 if no device is slowed */
    bool paused, drop_waits, allow_aliasing, nvidia, amd, intel_gpu, platforms_twice;
    uint32_t discrete, gpus, without_double;
    const char *driver_version;
} settings;

#define NO_DEVICE SIZE_MAX

void layer_lock(void);
cl_int layer_unlock(cl_int result); /* returns its argument */
void layer_wait(pthread_cond_t *condition);
/* Broadcast when a command ends or the pause does. */
extern pthread_cond_t layer_progress;

void *layer_alloc(size_t count, size_t size); /* zeros; never NULL; needs no lock */
cl_int layer_violation(cl_int code, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Each counts an occasion, and returns the failure that is due for it, or CL_SUCCESS. */
cl_int fault_of_call(const char *function, size_t device);
cl_int fault_of_command(enum strict_command kind, bool has_event);
cl_int fault_of_device(size_t device);

/* ---- objects.c ------------------------------------------------------------------------------- */

struct extent {
    cl_mem root; /* the buffer itself, or a sub-buffer's parent */
    size_t offset, size;
};

struct object {
    void *handle;
    enum strict_object kind;
    size_t references;
    cl_context context;
    size_t device;
    union {
        struct extent extent;
        struct queue *queue;
        struct kernel *kernel;
    } as;
};

/* `owner` is any object of the same context, or NULL. */
struct object *object_add(void *handle, enum strict_object kind, const struct object *owner);
struct object *object_find(const void *handle, enum strict_object kind);
/* The same, where not finding it is a violation. */
struct object *object_expect(const void *handle, enum strict_object kind, const char *function);

/* These take the lock themselves. The first starts a call on an object, which may be NULL, and
 * returns its fault. The second ends a call that makes an object. */
cl_int call_begin(const char *function, const void *handle, enum strict_object kind);
void *call_made(void *handle, enum strict_object kind, const void *owner, cl_int code, cl_int *out);

/* Answers a clGet...Info call. Needs no lock. */
cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out);

/* ---- Commands -------------------------------------------------------------------------------- */

struct use {
    cl_mem mem;
    bool writes;
    struct extent extent; /* filled in on submission */
};

struct transfer {
    void *host;
    size_t origin[2][3], pitch[2][2], region[3]; /* the buffer or source, then the other side */
    unsigned char pattern[128];
    size_t pattern_size;
};

/* A cl_event that the program sees is a pointer to one of these. */
struct command {
    const char *function;
    enum strict_command kind;
    /* Enqueues the real command. Called without the lock. */
    cl_int (*run)(const struct command *command, cl_command_queue queue, cl_event *event);
    struct use *uses;
    size_t use_count;
    struct transfer transfer;
    struct launch *launch;

    size_t references;
    struct queue *queue; /* until it ends */
    cl_command_queue queue_handle;
    cl_context context;
    struct command *next;
    struct command **waits;
    size_t wait_count;
    size_t number; /* on its queue, from 1 */
    bool has_event;
    cl_int fault, status;
    cl_event real_event;
    cl_ulong added_nanoseconds; /* on a slowed device */
};

struct queue {
    cl_command_queue handle;
    size_t device, serial;
    struct command *first, *last; /* those that have not ended */
    size_t enqueued, flushed, ended;
    size_t reached; /* scratch for aliasing.c */
    bool released;
    pthread_t thread;
    pthread_cond_t wake;
    struct queue *next;
};

/* What every clEnqueue call ends with. */
struct request {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;
    bool blocking;
};

/* queue.c */
extern struct queue *all_queues;
void queue_append(struct queue *queue, struct command *command);
void queue_flush(struct queue *queue);
void queue_close(struct queue *queue); /* without the lock */

/* command.c. command_submit takes the lock itself, and the command with it. */
struct command *command_new(const char *function, enum strict_command kind, size_t use_count);
cl_int command_submit(struct command *command, struct request request);
void command_release(struct command *command);

/* aliasing.c */
cl_int check_aliasing(const struct command *command);

/* pinned.c: these take the lock themselves. The first also takes Intel's flags out. */
cl_int check_pinning(cl_mem_flags *flags, size_t size);
void pinned_add(cl_mem mem, const void *host, size_t size);
void pinned_remove(const void *host);
cl_int check_pinned_use(const char *function, cl_command_queue queue, const void *host);

/* build.c: whether it was built with -cl-kernel-arg-info. Needs no lock. */
bool program_is_described(cl_program program);

/* kernel.c */
void kernel_free(struct kernel *kernel);
void launch_free(struct launch *launch); /* without the lock */

#endif
