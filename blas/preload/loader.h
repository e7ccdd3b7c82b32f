/* Questions for the dynamic loader. */
#ifndef CLB_LOADER_H
#define CLB_LOADER_H

#include "host.h"

/* Code of the program or of one library. */
struct clb_segment {
    uintptr_t begin, size;
};

/* Bracket the use of the loader, to keep a fork from copying its locks while they are held. */
void clb_loader_enter(void);
void clb_loader_leave(void);

/* False where dlopen must not be called. Of the functions below, only clb_loader_function and
 * clb_loader_segment_at may then be used. */
bool clb_loader_works(void);

/* dlsym, for functions. */
clb_function clb_loader_function(void *handle, const char *name);

/* A handle for the library that holds this code, which stays loaded until dlclose; or NULL. */
void *clb_loader_library_at(const void *address);

/* A handle for a library that is installed beside the drop-in, or NULL. */
void *clb_loader_open_sibling(const char *file);

/* The segment around an address, or just its page if the code was generated at run time. */
struct clb_segment clb_loader_segment_at(const void *address);

/* Offers each loaded library in turn, until `visit` returns true. Returns whether it did. */
bool clb_loader_each_library(bool (*visit)(void *handle, void *user), void *user);

#endif
