/* The machine's first device, opened twice with a trace: for tests of what runs and moves where. */
#ifndef TEST_TWINS_H
#define TEST_TWINS_H

#include "runtime.h"

/* Opens `test_context`, with the context's queue as `test_queue`. A budget of 0 is the default. */
void open_twins(size_t budget);
/* A case whose tests start like that, or do it themselves, and end with a close that must succeed.
 */
TCase *test_case_with_twins(Suite *suite, const char *name);
TCase *test_case_that_opens(Suite *suite, const char *name);

clutil_kernel *kernel_from(const char *source, const char *name);
/* A new buffer that starts as these bytes, and the other way. */
clutil_buffer *buffer_from(const void *host, size_t bytes);
void read_buffer(clutil_buffer *buffer, void *host);

struct activity {
    size_t up, down;   /* bytes, to and from all devices */
    unsigned computed; /* bit i is set if device i ran a kernel */
};

enum { BOTH = 3 };

/* Finishes, and tells what has happened since the last call. */
struct activity take_activity(void);

#endif
