/* Counts and fails the allocations and threads of everything that is linked into the program, by
 * the linker's --wrap. Shared libraries, and so drivers, are left alone. */
#ifndef FAULTS_HOST_H
#define FAULTS_HOST_H

#include <stdbool.h>
#include <stddef.h>

enum host_resource { HOST_MEMORY, HOST_THREAD, HOST_RESOURCES };

/* The nth request from now fails, counting from 1; and if `for_good`, all that follow. */
void host_fail(enum host_resource resource, size_t nth, bool for_good);
/* Withdraws the faults. Returns whether any had struck. */
bool host_heal(void);

size_t host_requests(enum host_resource resource); /* since the process began */
/* Blocks not freed, or threads not joined. Only differences have a meaning. */
ptrdiff_t host_live(enum host_resource resource);

#endif
