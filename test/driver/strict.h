/* The strict driver: a layer between a program and the real OpenCL, for tests. Link it ahead of
 * libOpenCL with $(STRICT_SUITE_LIBS), or put libstrict.so in LD_PRELOAD.
 *
 * It keeps commands to itself until their queue is flushed, and then a thread for each queue hands
 * them to the real driver one by one. It prints a line and aborts on:
 *
 *   - an event, buffer or kernel of another context, and any use of a released object;
 *   - a wait on an event of another queue that has not been flushed;
 *   - a buffer and its sub-buffer, or overlapping sub-buffers, in commands that nothing orders, if
 *     one writes. A kernel writes each parameter that is neither const nor named unwritten*;
 *   - user events and event callbacks, which hang some drivers;
 *   - a rectangle whose pitches both equal its number of rows, which Rusticl copies wrongly.
 *
 * Like NVIDIA's, it describes parameters only after a build with -cl-kernel-arg-info, and fails
 * such a build if a kernel has none. Like that one too, it refuses with CL_INVALID_VALUE a
 * rectangle that runs past the end of a row, or whose last row the buffer does not hold to its
 * pitch.
 *
 * It knows buffers, images and kernels, not shared virtual memory. Each variable named below is
 * read at start, and has the effect of the call. All calls are safe from any thread. */
#ifndef STRICT_H
#define STRICT_H

#include <CL/cl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- Timing ---------------------------------------------------------------------------------- */

/* Delays some commands by up to this long, 0 at first. $STRICT_SEED, $STRICT_DELAY_US */
void strict_delay(uint64_t seed, unsigned microseconds);
/* The device's kernels take `factor` times as long, in their profiling times too. `device` is as
 * for strict_lose_device. Call it before the device is opened, and again at any time to change the
 * factor. $STRICT_SLOW_DEVICE, $STRICT_SLOW_FACTOR */
void strict_slow_device(size_t device, unsigned factor);
/* Every kernel waits this long before it starts, however fast or busy the machine is. */
void strict_kernel_latency(unsigned microseconds);
/* While paused, no kernel, transfer or fill starts. */
void strict_pause(bool paused);
/* Ignores wait lists, to show that a test notices. $STRICT_DROP_WAITS=1 */
void strict_drop_waits(bool drop);

/* ---- Disguises: set them before the devices are opened --------------------------------------- */

#define STRICT_ALL_DEVICES UINT32_MAX

/* Bit i stands for the machine's device i, in the order of the platforms. */
void strict_look_discrete(uint32_t devices);     /* no unified memory. $STRICT_DISCRETE */
void strict_look_like_gpu(uint32_t devices);     /* that, and of type GPU. $STRICT_GPU */
void strict_lack_double(uint32_t devices);       /* cl_khr_fp64 is not among the extensions */
void strict_driver_version(const char *version); /* not copied. $STRICT_DRIVER_VERSION */
/* Every platform is "NVIDIA CUDA", and every device has NVIDIA's vendor, a compute capability and
 * 132 compute units. To make a sub-buffer, or to fill 2 GiB at once, is a violation. Kernels with
 * inline PTX still do not compile. $STRICT_NVIDIA=1 */
void strict_look_like_nvidia(bool nvidia);
void strict_nvidia_capability(unsigned capability); /* 90 at first. $STRICT_NVIDIA_CAPABILITY */
/* Every device is a gfx1100 on a Radeon board, which reports groups of 256 and allows 1024. A
 * transfer with memory that another cl_context mapped is a violation. $STRICT_AMD=1 */
void strict_look_like_amd(bool amd);
/* A buffer holds at most STRICT_INTEL_MAX_BUFFER bytes, unless Intel's flag lifts that. To pin
 * memory without forcing it onto the host is a violation. $STRICT_INTEL_GPU=1 */
void strict_look_like_intel_gpu(bool intel_gpu);
enum { STRICT_INTEL_MAX_BUFFER = 64 << 20 };
/* As when two .icd files name one driver. $STRICT_PLATFORMS_TWICE=1 */
void strict_list_platforms_twice(bool twice);

/* ---- Failures: `nth` counts from 1, from now on, and each fault strikes once ----------------- */

/* Fails a call of the function named, such as "clCreateBuffer", or with NULL of any function but
 * retains and releases. $STRICT_FAIL_CALL=nth, with CL_OUT_OF_RESOURCES */
void strict_fail_call(const char *function, size_t nth, cl_int code);

enum strict_command {
    STRICT_ANY_COMMAND,
    STRICT_KERNEL,
    STRICT_WRITE,
    STRICT_READ,
    STRICT_COPY,
    STRICT_FILL,
    STRICT_OTHER_COMMAND, /* markers, barriers, maps and unmaps */
    STRICT_COMMAND_KINDS,
};

/* The command is accepted, does nothing, and ends with CL_OUT_OF_RESOURCES. Commands with its event
 * in their wait list fail too; if it has no event, the next on its queue does.
 * $STRICT_FAIL_COMMAND=nth */
void strict_fail_command(enum strict_command kind, size_t nth);

/* After the device has run this many more commands, every command and every call that makes or
 * enqueues something on it fails for good. `device` counts the live cl_contexts in the order made,
 * so it is the clutil index if one clutil context is open. $STRICT_LOSE_DEVICE, $STRICT_LOSE_AFTER
 */
void strict_lose_device(size_t device, size_t after_commands);

/* Withdraws all three. Returns whether any had struck, so a sweep can tell when it is through. */
bool strict_heal(void);

/* ---- Counts, since the process began --------------------------------------------------------- */

size_t strict_calls(const char *function); /* as for strict_fail_call */
size_t strict_commands(enum strict_command kind);
size_t strict_eventless_launches(void); /* those enqueued without an event */

enum strict_object {
    STRICT_ANY_OBJECT,
    STRICT_SUB_DEVICE,
    STRICT_CONTEXT,
    STRICT_QUEUE,
    STRICT_MEM,
    STRICT_PROGRAM,
    STRICT_KERNEL_OBJECT,
    STRICT_EVENT,
    STRICT_OBJECT_KINDS,
};

/* Objects that the program has yet to release. CLBlast keeps programs until CLBlastClearCache. */
size_t strict_live(enum strict_object kind);
/* "2 mem, 1 event", or "" if there is none. It lasts until this thread's next call. */
const char *strict_leaks(void);

/* ---- Violations ------------------------------------------------------------------------------ */

/* Makes a violation fail its call in silence, in place of the abort. */
void strict_tolerate_violations(void);
void strict_allow_aliasing(void);        /* sub-buffers in unordered commands are no violation */
const char *strict_last_violation(void); /* or "" */

#endif
