/* Resolves typedefs, enums and structs, by running a kernel that is compiled with the source. */
#ifndef CLU_PROBE_H
#define CLU_PROBE_H

#include "program/unit.h"

/* A type that no probe compiles for keeps a size of 0. Returns false if something else went wrong,
 * so that another try might learn more. */
bool clu_probe_types(const struct clu_unit *unit, struct clu_build *build);

#endif
