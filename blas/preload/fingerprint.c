#include "fingerprint.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { DAY_SECONDS = 24 * 60 * 60 };

/* FNV-1a. */
static uint32_t hash_bytes(uint32_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 16777619U;
    return hash;
}

static uint32_t hash_text(uint32_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text) + 1) : hash_bytes(hash, "", 1);
}

static uint32_t hash_variables(uint32_t hash, const char *const *names)
{
    for (; *names; names++)
        hash = hash_text(hash, secure_getenv(*names));
    return hash;
}

/* The boot's id tells apart machines that share a home folder, and changes with a new card or
 * kernel driver. The day covers whatever else may change, such as other users' load. */
static uint32_t machine_fingerprint(void)
{
    char boot[40] = "";
    int cancel_state; /* a BLAS call is no cancellation point */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    const int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    const ssize_t length = file < 0 ? 0 : read(file, boot, sizeof boot);
    if (file >= 0)
        close(file);
    pthread_setcancelstate(cancel_state, NULL);
    struct timespec uptime = {0};
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    const time_t day = uptime.tv_sec / DAY_SECONDS;
    return hash_bytes(hash_bytes(2166136261U, &day, sizeof day), boot,
                      length > 0 ? (size_t)length : 0);
}

uint32_t clb_devices_fingerprint(void)
{
    static const char *const variables[] = {
        "CLUTIL_DEVICES",       "CLUTIL_GEMM",         "CLUTIL_MEMORY",      "CUDA_VISIBLE_DEVICES",
        "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK",
        "RUSTICL_ENABLE",       "OCL_ICD_VENDORS",     "OCL_ICD_FILENAMES",  NULL};
    return hash_variables(machine_fingerprint(), variables);
}

uint32_t clb_host_fingerprint(const char *library_path)
{
    static const char *const variables[] = {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS",
                                            "MKL_NUM_THREADS", "BLIS_NUM_THREADS", NULL};
    return hash_variables(hash_text(machine_fingerprint(), library_path), variables);
}
