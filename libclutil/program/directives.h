/* Finds the #include lines of a text. Those in comments do not count; those under a false #if do.
 */
#ifndef CLU_DIRECTIVES_H
#define CLU_DIRECTIVES_H

#include <stdbool.h>
#include <stddef.h>

struct clu_include {
    const char *name; /* just inside the quotes or brackets; NULL if only the compiler can tell */
    size_t length;
};

/* Moves the cursor, which starts at the start of a tidy text, past the next one. */
bool clu_next_include(const char **cursor, struct clu_include *include);

#endif
