/* Generated OpenCL C that means the same whatever names the user's source defines. */
#ifndef CLU_HYGIENE_H
#define CLU_HYGIENE_H

#include "program/unit.h"

#define CLU_PREFIX_FORMAT "clu_%.12s_" /* of the unit's key.hex */

/* Adds an #undef for each word of `code`, and then the code, with each @ replaced by a prefix that
 * is unique to the unit. So start your own names with @.
 *
 * Words that start with __ or cl_ belong to the driver, and stay defined. Some drivers make macros
 * of built-in functions too, so the code cannot call those. */
void clu_print_hygienic(struct clu_bytes *text, const struct clu_unit *unit, const char *code);

#endif
