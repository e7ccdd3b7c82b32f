#include "matrix/parallel.h"

#include "matrix/sizes.h"

#include <stdatomic.h>

struct loop {
    atomic_size_t *next;
    size_t count;
    clb_loop_body body;
    const void *user;
};

static clutil_status take_part(void *const *pointers, void *data)
{
    (void)pointers;
    const struct loop *const loop = data;
    for (size_t index = (*loop->next)++; index < loop->count; index = (*loop->next)++)
        loop->body(index, loop->user);
    return CLUTIL_OK;
}

void clb_in_parallel(clutil_context *context, const char *label, size_t threads, size_t count,
                     clb_loop_body body, const void *user)
{
    atomic_size_t next = 0;
    struct loop loop = {&next, count, body, user};
    clutil_queue *const queue = clutil_device_queue(clutil_device_at(context, 0), CLUTIL_AUTO);
    clutil_future *const future = count > 1 ? clutil_future_begin(context) : NULL;
    if (future) {
        for (size_t i = 1; i < clb_min(count, threads); i++)
            clutil_host_call(queue, label, NULL, 0, take_part, &loop, sizeof loop);
        clutil_future_end(future);
        clutil_future_handle_failure(future);
    }
    take_part(NULL, &loop);
    if (future) {
        clutil_future_wait(future);
        clutil_future_release(future);
    }
}
