/* clutil: every OpenCL device in a machine, as easy to use as one.
 *
 * The rule: a program's commands give the result they would give if each finished before the next
 * began. Under that rule the library runs as much as it can at once.
 *
 * The one exception: leave the host memory of a put or get alone until a wait covers it. The waits
 * are clutil_finish, clutil_buffer_wait, clutil_future_wait, the reuse of a loop's slot, and the
 * loop's return.
 *
 * Handles are safe to use from several threads. Sizes and offsets are in bytes. A struct of options
 * starts with its own size, so that it can grow: set `size` to sizeof the struct, and leave zero
 * whatever you do not need.
 *
 * SPDX-License-Identifier: MIT */
#ifndef CLUTIL_H
#define CLUTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__cplusplus) && __cplusplus < 201703L
#error "clutil.h needs C11 or C++17: compile with -std=c++17"
#endif

#define CLUTIL_VERSION_MAJOR 0
#define CLUTIL_VERSION_MINOR 1
#define CLUTIL_VERSION_PATCH 0

#if defined(__GNUC__)
#define CLUTIL_API __attribute__((visibility("default")))
#define CLUTIL_PRINTF(text, first) __attribute__((__format__(__printf__, text, first)))
#else
#define CLUTIL_API
#define CLUTIL_PRINTF(text, first)
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct clutil_context clutil_context;
typedef struct clutil_device clutil_device;
typedef struct clutil_queue clutil_queue;
typedef struct clutil_buffer clutil_buffer;
typedef struct clutil_program clutil_program;
typedef struct clutil_kernel clutil_kernel;
typedef struct clutil_future clutil_future;

/* The version of the library that is running, such as "0.1.0". */
CLUTIL_API const char *clutil_version(void);

/* ---- Errors -------------------------------------------------------------------------------------
 *
 * A call that can fail returns a status, or a handle that is NULL on failure. A call that is
 * refused changes nothing. A NULL handle is refused with the message of the call that produced it,
 * so one check at the end of a chain of calls is enough.
 *
 * A command that fails after its call has returned taints what it writes. Commands that read the
 * tainted bytes fail too, and every wait that covers them returns the first cause, until they are
 * overwritten. So does a command that the driver itself refuses, if it was to overwrite bytes that
 * another device held. */

#define CLUTIL_STATUS_LIST(X)                                                                      \
    X(CLUTIL_OK, 0, "success")                                                                     \
    X(CLUTIL_ERROR_ARGUMENT, 1, "invalid argument")                                                \
    X(CLUTIL_ERROR_SETTING, 2, "a setting cannot be read")                                         \
    X(CLUTIL_ERROR_NO_DEVICE, 3, "no such device")                                                 \
    X(CLUTIL_ERROR_BUILD, 4, "a program does not compile")                                         \
    X(CLUTIL_ERROR_FILE, 5, "a file cannot be read or written")                                    \
    X(CLUTIL_ERROR_HOST_MEMORY, 6, "out of host memory or threads")                                \
    X(CLUTIL_ERROR_DEVICE_MEMORY, 7, "out of device memory")                                       \
    X(CLUTIL_ERROR_DRIVER, 8, "the OpenCL driver reported a failure")                              \
    X(CLUTIL_ERROR_UNSUPPORTED, 9, "the device cannot do this")                                    \
    X(CLUTIL_ERROR_DEADLOCK, 10, "the call would wait on itself")                                  \
    X(CLUTIL_ERROR_USER, 11, "a callback reported a failure")

typedef enum clutil_status {
#define CLUTIL_STATUS_ENUMERATOR_(name, value, text) name = (value),
    CLUTIL_STATUS_LIST(CLUTIL_STATUS_ENUMERATOR_)
#undef CLUTIL_STATUS_ENUMERATOR_
} clutil_status;

/* The outcome of this thread's latest call that could fail. */
CLUTIL_API clutil_status clutil_last_status(void);
/* The message of this thread's latest failure, or "". It lasts until the thread's next failure. */
CLUTIL_API const char *clutil_last_error(void);

CLUTIL_API const char *clutil_status_name(clutil_status status); /* "CLUTIL_ERROR_BUILD" */
CLUTIL_API const char *clutil_status_text(clutil_status status); /* "a program does not compile" */

/* For callbacks: sets this thread's status and message, and returns `status`. The arguments may
 * include clutil_last_error(). */
CLUTIL_API clutil_status clutil_fail(clutil_status status, const char *format, ...)
    CLUTIL_PRINTF(2, 3);

/* ---- Contexts -------------------------------------------------------------------------------- */

/* Opens the devices that a comma list selects, in any letter case:
 *
 *   all, gpu, cpu, accelerator   by kind          cpu/4     four sub-devices
 *   1                            by index         cpu/4:0   the first of those
 *   radeon                       part of a name   !item     leave out
 *
 * An index given twice opens that device twice. NULL means $CLUTIL_DEVICES, else every GPU and
 * accelerator, else every CPU device. */
CLUTIL_API clutil_context *clutil_open(const char *devices);

typedef enum clutil_log_level {
    CLUTIL_LOG_INFO = 1,
    CLUTIL_LOG_DEBUG = 2,
} clutil_log_level;

/* Runs on any thread, and must not call the library. */
typedef void (*clutil_logger)(clutil_log_level level, const char *message, void *user);

typedef struct clutil_open_options {
    size_t size;
    const char *devices;   /* as for clutil_open */
    const char *memory;    /* each device's budget: "512M", "2 GiB", "80%"; or $CLUTIL_MEMORY */
    const char *cache_dir; /* compiled programs and tuning; or $CLUTIL_CACHE_DIR */
    bool trace;            /* record a trace even without $CLUTIL_TRACE */
    clutil_logger logger;  /* gets every message; or $CLUTIL_LOG picks those for stderr */
    void *logger_user;
    const char *check; /* "rows" refuses a kernel that writes outside its own; or $CLUTIL_CHECK */
} clutil_open_options;

CLUTIL_API clutil_context *clutil_open_with(const clutil_open_options *options);

/* Waits for all work issued so far. Reports each failure once to each thread that calls it, except
 * those that the issuing call, a loop or a gemm has already returned. */
CLUTIL_API clutil_status clutil_finish(clutil_context *context);

/* Finishes, then frees all that the context made, even if the finish fails. It is refused inside a
 * callback, and while this thread has begun a future that it has not ended. */
CLUTIL_API clutil_status clutil_close(clutil_context *context);

/* ---- Devices and queues ---------------------------------------------------------------------- */

typedef enum clutil_device_kind {
    CLUTIL_DEVICE_CPU,
    CLUTIL_DEVICE_GPU,
    CLUTIL_DEVICE_ACCELERATOR,
} clutil_device_kind;

typedef struct clutil_device_facts {
    const char *name, *vendor, *platform;
    const char *opencl_version, *driver_version;
    clutil_device_kind kind;
    size_t compute_units;
    size_t clock_mhz;
    size_t memory;
    size_t max_buffer_size;
    size_t local_memory;
    size_t max_group_size;
    size_t alignment; /* of a sub-buffer: see clutil_buffer_view */
    bool shares_host_memory;
    bool has_double, has_half;
    size_t nvidia_capability; /* the compute capability, 86 for 8.6; 0 on other vendors' devices */
} clutil_device_facts;

CLUTIL_API size_t clutil_device_count(const clutil_context *context);
CLUTIL_API clutil_device *clutil_device_at(clutil_context *context, size_t index);
CLUTIL_API size_t clutil_device_index(const clutil_device *device); /* SIZE_MAX for NULL */
CLUTIL_API clutil_context *clutil_device_context(const clutil_device *device);
/* The facts belong to the device; later versions may add fields. */
CLUTIL_API const clutil_device_facts *clutil_device_describe(const clutil_device *device);

enum {
    CLUTIL_AUTO = -1, /* keeps a dependent chain on one queue, and spreads independent work */
    CLUTIL_MAX_QUEUES = 256,
};

/* Queue 0, 1, ... made on demand, or CLUTIL_AUTO. A queue says where a command runs. It promises no
 * order of its own: order comes from what commands read and write. */
CLUTIL_API clutil_queue *clutil_device_queue(clutil_device *device, int index);
/* A queue that picks the device too: from where a command's inputs are, how busy each device is,
 * and how long the like took there before. */
CLUTIL_API clutil_queue *clutil_context_queue(clutil_context *context);
CLUTIL_API clutil_device *clutil_queue_device(const clutil_queue *queue); /* NULL if it picks */
CLUTIL_API clutil_context *clutil_queue_context(const clutil_queue *queue);

/* ---- Memory ---------------------------------------------------------------------------------- */

/* A buffer starts as zeros, and its data moves to whichever device needs it. A device need hold
 * only the part that it uses, so a buffer may be larger than any of them. */
CLUTIL_API clutil_buffer *clutil_buffer_create(clutil_context *context, size_t bytes);
/* A buffer at home in your memory, with no put or get. Devices take what they need from there, and
 * what they write is back there after clutil_buffer_wait or clutil_finish. To change the memory
 * yourself, first evict the buffer and wait. To free it, first release the buffer and all that
 * keeps it alive, and finish. */
CLUTIL_API clutil_buffer *clutil_buffer_from_host(clutil_context *context, void *host,
                                                  size_t bytes);
/* The same for rows that lie `pitch` bytes apart in your memory. The buffer has no gaps. */
CLUTIL_API clutil_buffer *clutil_buffer_from_host_rect(clutil_context *context, void *host,
                                                       size_t width, size_t pitch, size_t rows);
/* Part of a buffer, at any offset. It goes wherever a buffer goes, and keeps its parent alive. A
 * kernel works on a copy of it unless the offset is a multiple of the device's `alignment`, or on
 * NVIDIA's driver unless it is 0. CLUTIL_PART needs no copy. */
CLUTIL_API clutil_buffer *clutil_buffer_view(clutil_buffer *buffer, size_t offset, size_t bytes);
CLUTIL_API size_t clutil_buffer_size(const clutil_buffer *buffer);
/* Waits for the commands issued on these bytes, gets included. */
CLUTIL_API clutil_status clutil_buffer_wait(clutil_buffer *buffer);
/* Hints, which return at once and change no result. The first starts moving the bytes to a device
 * that will need them soon. The second moves them to the host, or home, and frees the devices'. */
CLUTIL_API clutil_status clutil_buffer_prefetch(clutil_buffer *buffer, clutil_device *device);
CLUTIL_API clutil_status clutil_buffer_evict(clutil_buffer *buffer);
/* Safe with work in flight. */
CLUTIL_API void clutil_buffer_release(clutil_buffer *buffer);

/* Pinned memory, which a GPU reads and writes without a copy on the host. If no GPU can pin it,
 * and another device works in host memory, it is ordinary memory and the log says why. */
CLUTIL_API void *clutil_host_alloc(clutil_context *context, size_t bytes);
/* Safe with work in flight. */
CLUTIL_API void clutil_host_free(clutil_context *context, void *memory);

/* `rows` runs of `width` bytes, `pitch` bytes apart, from `offset` on: a tile of a matrix. */
typedef struct clutil_region {
    size_t offset, width, pitch, rows;
} clutil_region;

/* ---- Element types --------------------------------------------------------------------------- */

#define CLUTIL_TYPE_LIST(X) /* name, value, bytes, spelling in OpenCL C */                         \
    X(CLUTIL_INT8, 1, 1, "char")                                                                   \
    X(CLUTIL_UINT8, 2, 1, "uchar")                                                                 \
    X(CLUTIL_INT16, 3, 2, "short")                                                                 \
    X(CLUTIL_UINT16, 4, 2, "ushort")                                                               \
    X(CLUTIL_INT32, 5, 4, "int")                                                                   \
    X(CLUTIL_UINT32, 6, 4, "uint")                                                                 \
    X(CLUTIL_INT64, 7, 8, "long")                                                                  \
    X(CLUTIL_UINT64, 8, 8, "ulong")                                                                \
    X(CLUTIL_HALF, 9, 2, "half")                                                                   \
    X(CLUTIL_FLOAT, 10, 4, "float")                                                                \
    X(CLUTIL_DOUBLE, 11, 8, "double")                                                              \
    X(CLUTIL_COMPLEX_FLOAT, 12, 8, "float2")                                                       \
    X(CLUTIL_COMPLEX_DOUBLE, 13, 16, "double2")

typedef enum clutil_type {
    CLUTIL_UNTYPED = 0,
#define CLUTIL_TYPE_ENUMERATOR_(name, value, bytes, spelling) name = (value),
    CLUTIL_TYPE_LIST(CLUTIL_TYPE_ENUMERATOR_)
#undef CLUTIL_TYPE_ENUMERATOR_
} clutil_type;

CLUTIL_API size_t clutil_type_size(clutil_type type);      /* 0 if it is none of the list */
CLUTIL_API const char *clutil_type_name(clutil_type type); /* in OpenCL C */

/* ---- Transfers ----------------------------------------------------------------------------------
 *
 * All return at once, whatever the host memory. A get comes from wherever the bytes are. */

CLUTIL_API clutil_status clutil_put(clutil_queue *queue, clutil_buffer *buffer, size_t offset,
                                    size_t bytes, const void *host);
CLUTIL_API clutil_status clutil_get(clutil_queue *queue, clutil_buffer *buffer, size_t offset,
                                    size_t bytes, void *host);

/* The host's rows start at `host` and lie `host_pitch` bytes apart. */
CLUTIL_API clutil_status clutil_put_rect(clutil_queue *queue, clutil_buffer *buffer,
                                         clutil_region region, const void *host, size_t host_pitch);
CLUTIL_API clutil_status clutil_get_rect(clutil_queue *queue, clutil_buffer *buffer,
                                         clutil_region region, void *host, size_t host_pitch);

/* Repeats a pattern of 1, 2, 4 ... 128 bytes, a whole number of times. The pattern is copied. */
CLUTIL_API clutil_status clutil_fill(clutil_queue *queue, clutil_buffer *buffer, size_t offset,
                                     size_t bytes, const void *pattern, size_t pattern_size);

/* Like memmove: the two ranges may overlap. */
CLUTIL_API clutil_status clutil_copy(clutil_queue *queue, clutil_buffer *to, size_t to_offset,
                                     clutil_buffer *from, size_t from_offset, size_t bytes);

/* ---- Programs -------------------------------------------------------------------------------- */

/* Compiles for every device, with CLUTIL_DEVICE_ID defined as its index, or loads the result from
 * the disk cache. `options` go to the OpenCL compiler and may be NULL. A file's own folder is on
 * its include path. The message of a build error carries the compiler's log. */
CLUTIL_API clutil_program *clutil_program_from_source(clutil_context *context, const char *source,
                                                      const char *options);
CLUTIL_API clutil_program *clutil_program_from_file(clutil_context *context, const char *path,
                                                    const char *options);
/* The kernel belongs to the program. */
CLUTIL_API clutil_kernel *clutil_program_kernel(clutil_program *program, const char *name);
/* Safe with work in flight. */
CLUTIL_API void clutil_program_release(clutil_program *program);

/* ---- Launches -------------------------------------------------------------------------------- */

typedef struct clutil_grid {
    unsigned dimensions; /* 1, 2 or 3 */
    size_t size[3];      /* work-items; a launch rounds each up to a multiple of the group */
    size_t group[3];     /* all 0: the driver picks, and the sizes stay exact */
    size_t offset[3];    /* the first get_global_id */
} clutil_grid;

/* A size of 0 launches nothing. */
CLUTIL_API clutil_grid clutil_grid_1d(size_t n, size_t group);
CLUTIL_API clutil_grid clutil_grid_2d(size_t width, size_t height, size_t group_width,
                                      size_t group_height);
CLUTIL_API clutil_grid clutil_grid_3d(size_t width, size_t height, size_t depth, size_t group_width,
                                      size_t group_height, size_t group_depth);
/* The same grid, with its ids counted from (x, y, z). */
CLUTIL_API clutil_grid clutil_grid_offset(clutil_grid grid, size_t x, size_t y, size_t z);

/* clutil_status clutil_launch(queue, kernel, grid, arguments...)
 *
 * Up to 64 arguments, checked against the kernel's signature. Buffers and C scalars go as they are.
 * A scalar converts to the parameter's type; an integer that does not fit, or a float for an
 * integer, is refused. A buffer counts as read if the parameter is const, else as read and written.
 * To say otherwise:
 *
 *   CLUTIL_READ(b)                  only read
 *   CLUTIL_READ_WRITE(b)            read and written
 *   CLUTIL_OVERWRITE(b)             every byte is written, so the old contents are not needed
 *   CLUTIL_PART(b, offset, bytes)   the kernel sees all of b and touches only this, so launches
 *   CLUTIL_REGION(b, region)        that share an output run together
 *   CLUTIL_NO_BUFFER                a null pointer, for a parameter that is optional
 *   CLUTIL_LOCAL(bytes)             local memory
 *   CLUTIL_VALUE(x)                 a struct or vector, copied from the variable x
 *   CLUTIL_SAMPLER(flags)           a sampler: see <clutil-image.h>
 *
 * The first three also take a part: CLUTIL_OVERWRITE(CLUTIL_PART(b, offset, bytes)).
 * <clutil-args.h> has the plain function underneath, clutil_launch_args. */

/* Launches on every device
 *
 * Say what each work-item touches, by its id i in the grid's last dimension:
 *
 *   CLUTIL_ROWS(b, row_size, halo)            rows i - halo to i + halo, as far as there are any
 *   CLUTIL_PERIODIC_ROWS(b, row_size, halo)   the same, where the last row is next to the first
 *   CLUTIL_GROUP_ROWS(b, row_size, halo)      the same, with the id of its work-group for i
 *   CLUTIL_MAPPED(b, mapper, user)            what a clutil_range_mapper says
 *   CLUTIL_REDUCE(b, CLUTIL_SUM)              any element, to which it only adds; or CLUTIL_MIN ...
 *   CLUTIL_REDUCE_WITH(b, combiner, identity) the same for a struct; `identity` is a variable
 *
 * `b` is a buffer, a view or a CLUTIL_PART, and CLUTIL_OVERWRITE and its kin take the first four.
 * A launch that writes nothing else is shared among the devices, on the context's queue or a
 * graph's; and on any queue it goes in pieces if its data does not fit, though a buffer with a
 * periodic halo must fit whole. The kernel is unchanged: it
 * indexes whole buffers, and sees the ids and sizes of the whole grid.
 *
 *   clutil_launch(clutil_context_queue(cl), stencil, clutil_grid_2d(w, h, 64, 1),
 *                 CLUTIL_ROWS(in, w * sizeof(float), 1),
 *                 CLUTIL_OVERWRITE(CLUTIL_ROWS(out, w * sizeof(float), 0))); */

typedef struct clutil_kernel_facts {
    size_t size;               /* set this first */
    size_t max_group_size;     /* in work-items, as the driver promises */
    size_t preferred_multiple; /* of a group's size */
    size_t required_group[3];  /* all 0 without reqd_work_group_size */
    size_t local_memory;       /* that it declares itself */
} clutil_kernel_facts;

CLUTIL_API clutil_status clutil_kernel_describe(const clutil_kernel *kernel,
                                                const clutil_device *device,
                                                clutil_kernel_facts *facts);

/* ---- Futures --------------------------------------------------------------------------------- */

/* A future for the command that this thread issued last. */
CLUTIL_API clutil_future *clutil_last_future(clutil_context *context);
/* Returns the command's outcome. */
CLUTIL_API clutil_status clutil_future_wait(clutil_future *future);
/* Whether clutil_future_wait would return at once. */
CLUTIL_API bool clutil_future_done(clutil_future *future);
CLUTIL_API void clutil_future_release(clutil_future *future);

/* ---- ParallelFor ----------------------------------------------------------------------------- */

enum { CLUTIL_LOOP_SLOTS = 2 };

typedef struct clutil_chunk {
    size_t begin, count, stride; /* `count` indices, never 0: begin, begin + stride, ... */
    clutil_device *device;
    clutil_queue *queue; /* the slot's own; the body may use the device's other queues too */
    unsigned slot; /* below CLUTIL_LOOP_SLOTS; the slot's last chunk on this device has finished */
} clutil_chunk;

/* Issues a chunk's commands, without waiting for them. Bodies run one at a time on the calling
 * thread, so they need no locks. */
typedef clutil_status (*clutil_loop_body)(const clutil_chunk *chunk, void *user);

/* Runs on the calling thread, whenever `done` has grown. */
typedef void (*clutil_progress)(size_t done, size_t total, void *user);

/* Runs on the calling thread, once for each chunk, when its commands have ended. If `outcome` is a
 * failure, clutil_last_error() has the message. */
typedef void (*clutil_chunk_ended)(const clutil_chunk *chunk, clutil_status outcome, void *user);

typedef enum clutil_schedule {
    CLUTIL_SCHEDULE_ADAPTIVE, /* sized from each device's measured rate */
    CLUTIL_SCHEDULE_FIXED,    /* all of one size: max_chunk, else min_chunk, else a fair guess */
    CLUTIL_SCHEDULE_GUIDED,   /* a share of what is left */
} clutil_schedule;

typedef struct clutil_loop_stats {
    size_t chunks, indices; /* that it finished */
    size_t bytes_migrated;  /* brought to this device from others, for these chunks */
    double busy_seconds;    /* while it had a chunk in flight */
    clutil_status failure;  /* of the first of its chunks that failed */
    uint64_t reserved[4];   /* for later versions, since an array of these cannot grow */
} clutil_loop_stats;

typedef struct clutil_loop_options {
    size_t size;
    clutil_schedule schedule;
    size_t min_chunk, max_chunk; /* in indices; the last chunk may be smaller */
    size_t multiple;             /* of every chunk's count but the last */
    const size_t *devices;       /* the indices of the devices to use; NULL for all */
    size_t device_count;
    clutil_progress progress;
    void *progress_user;
    clutil_loop_stats *stats; /* filled in, by device index: room for clutil_device_count */
    size_t stats_count;
    clutil_chunk_ended chunk_ended; /* tells which chunks finished, should the loop fail */
    void *chunk_ended_user;
} clutil_loop_options;

/* for (i = begin; i < end; i += stride), on all devices. Returns when the work is done. A failure
 * of a body or of its commands stops the loop. `options` may be NULL. */
CLUTIL_API clutil_status clutil_parallel_for(clutil_context *context, size_t begin, size_t end,
                                             size_t stride, clutil_loop_body body, void *user,
                                             const clutil_loop_options *options);

/* clutil_status clutil_parallel_launch(context, kernel, grid, arguments...)
 * clutil_status clutil_parallel_launch_with(context, options, kernel, grid, arguments...)
 *
 * One launch over host arrays of any size, on all devices. Returns when the results are home. The
 * loop's index is the grid's last dimension: the element in 1-D, the row in 2-D, the plane in 3-D.
 * The arguments are those of clutil_launch, and:
 *
 *   CLUTIL_SPLIT_IN(array, n)       n elements for each index, which the kernel reads,
 *   CLUTIL_SPLIT_OUT(array, n)      or writes every one of,
 *   CLUTIL_SPLIT_IN_OUT(array, n)   or reads and writes
 *   CLUTIL_SHARED(array, n)         n elements in all, which every index may read
 *   CLUTIL_CHUNK_BEGIN              the chunk's first index, as an integer
 *   CLUTIL_CHUNK_COUNT              how many indices the chunk has
 *
 * The kernel sees one chunk at a time: in the last dimension its ids start at 0, as do the split
 * arrays. If a device fails, the others take over its share, and its `failure` in the stats says
 * so.
 *
 * CLUTIL_ROWS and CLUTIL_REDUCE take host arrays here, as CLUTIL_HOST(array, bytes). The kernel
 * then sees the whole grid and whole arrays, unless it has a split array or a CLUTIL_CHUNK_
 * argument. Rows do not mix with those.
 *
 *   clutil_parallel_launch(cl, saxpy, clutil_grid_1d(n, 0),
 *                          2.0f, CLUTIL_SPLIT_IN(x, 1), CLUTIL_SPLIT_IN_OUT(y, 1)); */

/* ---- The trace ----------------------------------------------------------------------------------
 *
 * Recorded if $CLUTIL_TRACE names a file to write at close, or clutil_open_options asks for it. It
 * holds the commands that have finished. */

typedef struct clutil_trace_figures {
    size_t size; /* set this first */
    size_t commands;
    size_t bytes_to_device, bytes_from_device;
    double span_seconds;     /* from the first command's start to the last one's end */
    double busy_seconds;     /* while anything ran */
    double compute_seconds;  /* while a kernel ran */
    double transfer_seconds; /* while a transfer ran */
    double hidden_share;     /* of the transfer time, how much lay under compute: 0 to 1 */
    size_t dropped;          /* commands left out of the above: the trace was full */
} clutil_trace_figures;

/* For one device, or with NULL for all: times and bytes then add up, and the span covers them. */
CLUTIL_API clutil_status clutil_trace_measure(clutil_context *context, const clutil_device *device,
                                              clutil_trace_figures *figures);
/* A path that ends in .json is for Perfetto; one that ends in .svg is a picture. */
CLUTIL_API clutil_status clutil_trace_write(clutil_context *context, const char *path);
CLUTIL_API clutil_status clutil_trace_clear(clutil_context *context);

#ifdef __cplusplus
}
#endif

#include "clutil-args.h"
#include "clutil-tensor.h"

/* They need those. */
#include "clutil-graph.h"
#include "clutil-image.h"

#endif
