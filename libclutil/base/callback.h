/* Calls into the program's own code, which may leave by a C++ exception or be cancelled. */
#ifndef CLU_CALLBACK_H
#define CLU_CALLBACK_H

#include <clutil.h>

/* On a variable: the function gets its address when its block ends, by a return or by unwinding. */
#define CLU_CLEANUP(function) __attribute__((cleanup(function), unused))

/* Until the block ends, this thread cannot close the context; with NULL, any context. */
#define CLU_CALLBACK_SCOPE(context)                                                                \
    CLU_CLEANUP(clu_callback_leave) const size_t outer_callbacks_ = clu_callback_enter(context)

size_t clu_callback_enter(const clutil_context *context);
void clu_callback_leave(const size_t *outer_callbacks);
bool clu_inside_callback(const clutil_context *context);

#endif
