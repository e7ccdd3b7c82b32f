/* Helpers for the suites of the runtime's core. All work on `test_context`, with buffers of ints.
 */
#ifndef TEST_RUNTIME_H
#define TEST_RUNTIME_H

#include "support.h"

#include <clutil-ext.h>

enum { INTS = 1024, BYTES = INTS * sizeof(int), HALF = BYTES / 2, GROUP = 32 };

/* Devices are counted modulo the number there are. */
clutil_queue *queue_of(size_t device, int index);
clutil_kernel *kernel_named(const char *name);

clutil_buffer *buffer_of(int value); /* INTS of them */
clutil_status fill_with(clutil_queue *queue, clutil_buffer *buffer, int value);
/* x += amount, and to = from, for each int. */
clutil_status add_to(clutil_queue *queue, clutil_buffer *buffer, int amount);
clutil_status assign(clutil_queue *queue, clutil_buffer *to, clutil_buffer *from);

/* How many of the ints at the start equal `value`. */
size_t leading(const int *ints, size_t count, int value);
/* Gets the buffer, and tells whether every int has the value. */
bool holds(clutil_buffer *buffer, int value);
#define ASSERT_HOLDS(buffer, value)                                                                \
    ck_assert_msg(holds(buffer, value), "%s is not all %d (last error: %s)", #buffer, value,       \
                  clutil_last_error())

/* A host call that keeps the access busy until open_gate. There is one gate, which opens once. */
void close_gate(clutil_access access);
void open_gate(void);

/* A host call that writes the buffer, and fails with CLUTIL_ERROR_USER and the message. */
void spoil(clutil_buffer *buffer, const char *message);

#endif
