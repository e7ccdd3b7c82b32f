/* The only place that tells drivers apart. facts.c and card.c ask what their extensions add.
 *
 * A workaround that costs other drivers nothing applies to all, and needs no entry. Those are in
 * submission/rectangle.c, submission/fill.c, program/parameterless.c and device/subdevices.c. */
#include "device/quirks.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static bool pocl_cache_is_off(void)
{
    const char *const setting = getenv("POCL_KERNEL_CACHE");
    return setting && *setting != '1';
}

struct clu_quirks clu_quirks_of(const clutil_device_facts *facts, const char *extensions)
{
    const bool amd = strcmp(facts->platform, "AMD Accelerated Parallel Processing") == 0;
    const bool fpga_emulator = strstr(facts->platform, "FPGA Emulation Platform") != NULL;
    const bool nvidia = strcmp(facts->platform, "NVIDIA CUDA") == 0;
    const bool oclgrind = strcmp(facts->platform, "Oclgrind") == 0;
    const bool pocl = strcmp(facts->platform, "Portable Computing Language") == 0;
    const bool rusticl = strcmp(facts->platform, "rusticl") == 0;
    const unsigned long version = strtoul(facts->driver_version, NULL, 10);

    return (struct clu_quirks){
        /* It runs on the CPU, but lists itself as an accelerator.
         * Source: Intel's oneAPI runtimes of 2023, which install it beside the CPU's. */
        .never_default = fpga_emulator,

        /* These drive many vendors' cards, and lack the vendor's own extensions. */
        .yields_to_vendor = pocl || rusticl,

        /* Intel's discrete cards back CL_MEM_ALLOC_HOST_PTR with video memory.
         * Source: opencl/source/mem_obj/buffer.cpp in Intel's compute-runtime. */
        .forces_host_memory = clu_text_has_word(extensions, "cl_intel_mem_force_host_memory"),

        /* It knows a pinned pointer only on the device that mapped it. Source: ROCm's clr. */
        .pins_for_itself = amd,

        /* It crashes if two overlap, or if one is made while another thread enqueues on its parent.
         * Source: seen with driver 580 on an H200. */
        .shuns_sub_buffers = nvidia,

        /* It checks every access, so spare bytes would hide an overrun from it, and staging buffers
         * would only be megabytes more to watch. */
        .is_oclgrind = oclgrind,

        /* With its own cache off, PoCL unpacks all programs of one binary into the same folder, and
         * deletes that when any of them is released. The others then abort.
         * Source: seen on PoCL 3.1. */
        .shuns_binaries = pocl && pocl_cache_is_off(),

        /* It takes a variable to be local only if its symbol starts with the launched kernel's name
         * and a dot. A called kernel's become globals, which its threads race on.
         * Source: isAutomaticLocal in PoCL's LLVMUtils.cc; reproduced on 3.1 and 5. */
        .names_locals = pocl,

        /* An assertion fails if they overlap: see submission/grid-guard.h.
         * Source: reproduced on PoCL 3.1 by test/submission/test-old-pocl.c. */
        .guards_grids = pocl && version < 6,

        /* An event costs a third of a launch, and blocks a hardware channel: see
         * submission/eventless.h. Source: measured with driver 580 on an H200. */
        .spares_events = nvidia,

        /* A get that waits in the driver for a kernel also holds up the kernels after that one.
         * Source: measured with driver 580 on an H200. */
        .stalls_for_gets = nvidia,

        /* It is not thread-safe, even across contexts. Source: seen with Oclgrind 21.10. */
        .needs_driver_lock = oclgrind,
    };
}
