/* clutil for those who build on it: raw OpenCL, commands of your own, and state that lives with a
 * context. libclutil-blas uses nothing but this header and <clutil.h>.
 *
 * SPDX-License-Identifier: MIT */
#ifndef CLUTIL_EXT_H
#define CLUTIL_EXT_H

#include "clutil.h"

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Raw handles: borrowed, and valid until the context closes ------------------------------- */

CLUTIL_API cl_device_id clutil_device_cl_id(const clutil_device *device);
CLUTIL_API cl_context clutil_device_cl_context(const clutil_device *device);

/* Whether the driver can abort the process if launches of one kernel on different grids overlap, as
 * PoCL before 6 does. The library keeps its own launches apart; a foreign command must do so too.
 */
CLUTIL_API bool clutil_device_aborts_on_overlapping_grids(const clutil_device *device);

/* A new cl_kernel for the same function, to launch yourself. You release it. */
CLUTIL_API cl_kernel clutil_kernel_create_cl_kernel(const clutil_kernel *kernel,
                                                    const clutil_device *device);

/* ---- In a program that has OpenCL objects of its own --------------------------------------------
 *
 * The library retains what it is given, and releases that when it is done. Your references stay
 * yours, to release at any time. */

typedef struct clutil_cl_device {
    cl_context context; /* several devices may share one */
    cl_device_id id;
} clutil_cl_device;

/* Opens these devices, in this order. `options` may be NULL, and cannot select devices. */
CLUTIL_API clutil_context *clutil_open_cl(const clutil_cl_device *devices, size_t count,
                                          const clutil_open_options *options);

/* A buffer at home in your cl_mem, which belongs to the device's cl_context. That device works on
 * it in place, outside its budget. What others write is back there after clutil_buffer_wait,
 * clutil_finish, or an event from clutil_cl_event_for. If a buffer wraps the cl_mem already, this
 * is a view of that one. */
CLUTIL_API clutil_buffer *clutil_buffer_from_cl_mem(clutil_device *device, cl_mem mem);

/* These two order the library's commands with one of yours. The accesses say what yours touches:
 * buffers from clutil_buffer_from_cl_mem, or CLUTIL_HOST memory.
 *
 *   cl_event ready = clutil_cl_event_for(device, uses, 2), done;
 *   clEnqueueNDRangeKernel(own_queue, own_kernel, ..., 1, &ready, &done);
 *   clutil_after_cl_event(device, done, uses, 2); */

/* An event of the device's cl_context, for your command to wait for. You release it. The call waits
 * while anything that must come first is not yet in the device's driver, and fails if that did. */
CLUTIL_API cl_event clutil_cl_event_for(clutil_device *device, const clutil_access *accesses,
                                        size_t count);
/* Your command, which ends with this event, now counts as issued: later ones that conflict with it
 * wait, and its failure taints what it writes. Any event will do, a user event too. */
CLUTIL_API clutil_status clutil_after_cl_event(clutil_device *device, cl_event event,
                                               const clutil_access *accesses, size_t count);

/* ---- Foreign commands: your own OpenCL or CLBlast calls, ordered like any other -------------- */

typedef struct clutil_foreign_call {
    clutil_device *device;
    cl_command_queue queue; /* in order, and already waiting for whatever must come first */
    const cl_mem *mems;     /* one for each access */
    const size_t *offsets;  /* where each access's buffer or view starts in its cl_mem */
    /* Optional: store the event of your last call here, so that its failure is seen. The library
     * releases it. */
    cl_event *event;
} clutil_foreign_call;

/* Enqueues on call->queue. It may run later and on another thread, where it holds up other
 * commands: compile beforehand, and do not block. It cannot issue commands or wait. A C++ exception
 * fails the command and reaches its issuer, but on a library thread it ends the process. */
typedef clutil_status (*clutil_foreign_function)(const clutil_foreign_call *call, void *data);

/* `label` names the command in the trace and in messages. The function gets a copy of `data`.
 *
 *   const clutil_access uses[] = {CLUTIL_READ(x), CLUTIL_READ_WRITE(y)};
 *   clutil_foreign(queue, "axpy", uses, 2, call_axpy, &sizes, sizeof sizes); */
CLUTIL_API clutil_status clutil_foreign(clutil_queue *queue, const char *label,
                                        const clutil_access *accesses, size_t count,
                                        clutil_foreign_function function, const void *data,
                                        size_t data_size);

/* An access to state that calls share, such as an FFT plan's scratch memory. Those that name the
 * same address run one after another. It has no cl_mem, and is never read. */
#define CLUTIL_STATE(address) clutil_access_state(address)
CLUTIL_API clutil_access clutil_access_state(const void *address);

/* ---- Host calls: C functions, ordered like any other command --------------------------------- */

/* pointers[i] is the start of access i's buffer, view or host memory. Runs on a library thread,
 * beside other host calls. It cannot issue commands, wait or throw. */
typedef clutil_status (*clutil_host_function)(void *const *pointers, void *data);

/* As clutil_foreign, and the accesses may name host memory too: CLUTIL_READ(CLUTIL_HOST(p, n)). */
CLUTIL_API clutil_status clutil_host_call(clutil_queue *queue, const char *label,
                                          const clutil_access *accesses, size_t count,
                                          clutil_host_function function, const void *data,
                                          size_t data_size);

/* ---- Routines: several commands that a graph can take as one node ---------------------------- */

/* Issues commands on the queue, which has a device. buffers[i] is access i's buffer or view. */
typedef clutil_status (*clutil_routine_function)(clutil_queue *queue, clutil_buffer *const *buffers,
                                                 const void *data);

/* Calls the function now; or on a graph's queue, in every run, with a copy of `data`. The accesses
 * must cover all that its commands touch, its own temporaries aside. `operations` is a rough count
 * of its arithmetic, or 0, and helps to share work among devices. */
CLUTIL_API clutil_status clutil_routine(clutil_queue *queue, const char *label,
                                        const clutil_access *accesses, size_t count,
                                        clutil_routine_function function, const void *data,
                                        size_t data_size, double operations);

/* A task is a routine with more to tell the scheduler. */
typedef struct clutil_task_options {
    size_t size;
    double operations; /* as for clutil_routine */
    /* Where the queue picks the device, the task runs here if it can. */
    const clutil_device *owner;
    /* Above 0, its commands get driver queues to themselves, and start ahead of those of lower
     * priority that are ready with them. No driver interrupts a kernel that is running. */
    int priority;
    /* Where the queue picks the device, it picks one that passes this test. It is given the task's
     * `data`, and must only look at that and at the device's facts. */
    bool (*can_run)(const clutil_device *device, const void *data);
} clutil_task_options;

/* `options` may be NULL. */
CLUTIL_API clutil_status clutil_task(clutil_queue *queue, const char *label,
                                     const clutil_access *accesses, size_t count,
                                     clutil_routine_function function, const void *data,
                                     size_t data_size, const clutil_task_options *options);

/* ---- Futures for many commands --------------------------------------------------------------- */

/* The future covers every command that this thread issues from here to clutil_future_end, and has
 * the outcome of the first that fails. Pairs nest. Once ended, they count as one command for
 * clutil_last_future. */
CLUTIL_API clutil_future *clutil_future_begin(clutil_context *context);
CLUTIL_API clutil_status clutil_future_end(clutil_future *future);

/* Waits until one of the futures is done, and stores its index. NULL entries are passed over. The
 * outcome is for clutil_future_wait to tell. `poll_interval` is how many seconds late the news may
 * come: the more, the less the wait costs the CPU. */
CLUTIL_API clutil_status clutil_future_wait_any(clutil_future *const *futures, size_t count,
                                                double poll_interval, size_t *index);

/* Declares these commands' failures dealt with, now or when they come: clutil_finish
 * does not report them. What they tainted stays tainted. */
CLUTIL_API void clutil_future_handle_failure(clutil_future *future);

/* Bytes that these commands brought to their devices from elsewhere, puts aside. */
CLUTIL_API size_t clutil_future_bytes_migrated(const clutil_future *future);

/* ---- Memory ---------------------------------------------------------------------------------- */

/* The most that the context allocates on the device. */
CLUTIL_API size_t clutil_device_budget(const clutil_device *device);
/* What live buffers take of it. When it is full, those least recently used move to the host. */
CLUTIL_API size_t clutil_device_memory_in_use(const clutil_device *device);
/* What a buffer of this size takes of a budget. */
CLUTIL_API size_t clutil_buffer_footprint(size_t bytes);

CLUTIL_API clutil_context *clutil_buffer_context(const clutil_buffer *buffer);

/* The buffer that a view is part of, and where the view starts in it; a buffer is its own whole.
 * Borrowed for as long as `buffer` lives. */
CLUTIL_API clutil_buffer *clutil_buffer_whole(clutil_buffer *buffer, size_t *offset);

/* For kernels that take an offset, and so need no copy of a view that is not aligned: the buffer to
 * pass on this device, and where `buffer` starts in it. Borrowed for as long as `buffer` lives. */
CLUTIL_API clutil_buffer *clutil_buffer_base(clutil_buffer *buffer, const clutil_device *device,
                                             size_t *offset);

/* Whether all of these bytes come from clutil_host_alloc. */
CLUTIL_API bool clutil_host_is_pinned(clutil_context *context, const void *host, size_t bytes);

/* Spreads dense rows out, `pitch` bytes apart, at once and on this thread. It is for memory too
 * large to stay in the cache, which it passes by where the processor can. */
CLUTIL_API void clutil_host_scatter(void *to, size_t pitch, const void *from, size_t width,
                                    size_t rows);

/* ---- Programs -------------------------------------------------------------------------------- */

/* Edits a program's binary between the compiler and the device. Returns the new one from malloc, or
 * NULL after clutil_fail. *size is the old size, and then the new. */
typedef void *(*clutil_binary_filter)(const void *binary, size_t *size, void *user);

typedef struct clutil_program_options {
    size_t size;
    const char *name;            /* for messages */
    const char *options;         /* for the compiler */
    const clutil_device *device; /* build for this device alone */
    clutil_binary_filter filter; /* applied after the cache, so at every build */
    void *filter_user;
    /* Promises that no kernel divides an integer by 0, or the least integer by -1. A CPU driver
     * then needs no SIGFPE handler, and the program keeps its own. */
    bool no_division_by_zero;
} clutil_program_options;

CLUTIL_API clutil_program *clutil_program_build(clutil_context *context, const char *source,
                                                const clutil_program_options *options);

/* The folder for compiled programs and tuning, or NULL if there is none. It may be read-only. */
CLUTIL_API const char *clutil_cache_dir(const clutil_context *context);

/* ---- The performance model ----------------------------------------------------------------------
 *
 * How fast each device does each kind of work, as measured by this process and earlier ones. Work
 * has a name, and units of your choice. Where its rate depends on its size, name the size too. */

typedef struct clutil_model clutil_model;

/* The runtime measures these itself, in bytes. Until it has, their rates are guesses. */
#define CLUTIL_WORK_UPLOAD "upload"
#define CLUTIL_WORK_DOWNLOAD "download"
#define CLUTIL_WORK_PINNED_UPLOAD "pinned upload"
#define CLUTIL_WORK_PINNED_DOWNLOAD "pinned download"

/* The one that the context's scheduler asks. It is saved when the context closes. */
CLUTIL_API clutil_model *clutil_context_model(clutil_context *context);
/* The saved one, without opening a device. A NULL `cache_dir` means the default. */
CLUTIL_API clutil_model *clutil_model_open(const char *cache_dir);
/* Saves and frees a model from clutil_model_open. */
CLUTIL_API void clutil_model_close(clutil_model *model);
/* Adds the new measurements to the cache folder's, if that folder can be written. */
CLUTIL_API void clutil_model_save(clutil_model *model);

/* Units per second, or 0 if it was never measured. A NULL device stands for the machine. */
CLUTIL_API double clutil_model_rate(clutil_model *model, const clutil_device *device,
                                    const char *work);
/* False while the rate is 0, a guess, or from only the first few samples ever. */
CLUTIL_API bool clutil_model_has_measured(clutil_model *model, const clutil_device *device,
                                          const char *work);
/* A faster sample counts at once, and a slower one by an eighth: interference only adds time. */
CLUTIL_API void clutil_model_record(clutil_model *model, const clutil_device *device,
                                    const char *work, double units, double seconds);

/* ---- State that lives with a context --------------------------------------------------------- */

typedef struct clutil_attachment {
    size_t size;
    void *(*create)(clutil_context *context); /* NULL after clutil_fail */
    void (*destroy)(void *state); /* at close: work has finished, and handles are still valid */
} clutil_attachment;

/* The context's one state of this type, made at the first call. The type's address is the key. */
CLUTIL_API void *clutil_attached(clutil_context *context, const clutil_attachment *type);

/* ---- Errors, the log and the trace ----------------------------------------------------------- */

/* Sets this thread's status to CLUTIL_OK, and returns it. */
CLUTIL_API clutil_status clutil_succeed(void);
/* Fails with "<what>: CL_OUT_OF_RESOURCES (-5)", under the status that fits the code. */
CLUTIL_API clutil_status clutil_fail_cl(cl_int code, const char *what);

/* `kind` is a string literal such as "buffer", "queue" or "context". A call that fails to make a
 * handle returns clutil_null_handle(kind), which is NULL. A call that is given that NULL returns
 * clutil_refuse_null(kind), which brings the first call's status and message back. */
CLUTIL_API void *clutil_null_handle(const char *kind);
CLUTIL_API clutil_status clutil_refuse_null(const char *kind);

/* Copies a caller's struct of options, older or newer than yours, into one that it zeroes first.
 * `given` may be NULL. Refuses a size that is unset, and options that this version lacks. */
CLUTIL_API clutil_status clutil_read_options(void *options, size_t size, const void *given,
                                             const char *type_name);

CLUTIL_API void clutil_log(const clutil_context *context, clutil_log_level level,
                           const char *format, ...) CLUTIL_PRINTF(3, 4);

/* Names this thread's next commands in the trace, until NULL gives them their own names back. */
CLUTIL_API void clutil_trace_label(clutil_context *context, const char *label);

#ifdef __cplusplus
}
#endif

#endif
