/* Hashes of all that a side's speed depends on and that can be known without opening a device.
 * Rates are recorded under them, so after any such change the side is measured anew. */
#ifndef CLB_FINGERPRINT_H
#define CLB_FINGERPRINT_H

#include <stdint.h>

uint32_t clb_devices_fingerprint(void);
/* Of the BLAS in this file, or with NULL of the plain loops. */
uint32_t clb_host_fingerprint(const char *library_path);

#endif
