/* The only place that tells drivers apart.
 *
 * A workaround that costs other drivers nothing applies to all, and needs no entry. Those are in
 * submission/rectangle.c, submission/fill.c, program/parameterless.c and device/subdevices.c. */
#include "device/quirks.h"

#include <stdlib.h>
#include <string.h>

static bool pocl_cache_is_off(void)
{
    const char *const setting = getenv("POCL_KERNEL_CACHE");
    return setting && *setting != '1';
}

struct clu_quirks clu_quirks_of(const clutil_device_facts *facts)
{
    const bool nvidia = strcmp(facts->platform, "NVIDIA CUDA") == 0;
    const bool oclgrind = strcmp(facts->platform, "Oclgrind") == 0;
    const bool pocl = strcmp(facts->platform, "Portable Computing Language") == 0;
    const unsigned long version = strtoul(facts->driver_version, NULL, 10);

    return (struct clu_quirks){
        /* An assertion fails if they overlap: see submission/grid-guard.h.
         * Source: reproduced on PoCL 3.1 by test/submission/test-old-pocl.c. */
        .guards_grids = pocl && version < 6,

        /* With its own cache off, PoCL unpacks all programs of one binary into the same folder, and
         * deletes that when any of them is released. The others then abort.
         * Source: seen on PoCL 3.1. */
        .shuns_binaries = pocl && pocl_cache_is_off(),

        /* An event costs a third of a launch, and blocks a hardware channel: see
         * submission/eventless.h. Source: measured with driver 580 on an H200. */
        .spares_events = nvidia,

        /* It crashes if two overlap, or if one is made while another thread enqueues on its parent.
         * Source: seen with driver 580 on an H200. */
        .shuns_sub_buffers = nvidia,

        /* A get that waits in the driver for a kernel also holds up the kernels after that one.
         * Source: measured with driver 580 on an H200. */
        .stalls_for_gets = nvidia,

        /* It is not thread-safe, even across contexts. Source: seen with Oclgrind 21.10. */
        .needs_driver_lock = oclgrind,

        /* It checks every access, so spare bytes would hide an overrun from it, and staging buffers
         * would only be megabytes more to watch. */
        .is_oclgrind = oclgrind,
    };
}
