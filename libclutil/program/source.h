/* Kernel files and their paths. */
#ifndef CLU_SOURCE_H
#define CLU_SOURCE_H

#include "program/bytes.h"

#include <limits.h>

/* Adds a file's bytes. Returns 0, or an errno value. */
int clu_file_read(const char *path, struct clu_bytes *text);

/* The absolute path of the folder that holds `path`; false if there is none. */
bool clu_folder_of(const char *path, char folder[static PATH_MAX]);

#endif
