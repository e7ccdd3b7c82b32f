/* Building a kernel's wrapper, when a launch first needs it. program/wrapper.h says what that is.
 */
#ifndef CLU_WRAPPED_H
#define CLU_WRAPPED_H

#include "commands/program.h"
#include "program/wrapper.h"

/* NULL on failure, which is CLUTIL_ERROR_UNSUPPORTED if the kernel can have no wrapper there. Call
 * it without the engine's lock. */
struct clu_instance *clu_wrapper_of(clutil_kernel *kernel, clutil_device *device,
                                    struct clu_wrapping wrapping);

void clu_wrappers_free(clutil_kernel *kernel);
void clu_variants_free(clutil_program *program);

#endif
