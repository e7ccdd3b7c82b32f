/* Resolves typedefs, enums and structs, by running a kernel that is compiled with the source. */
#ifndef CLU_PROBE_H
#define CLU_PROBE_H

#include "program/unit.h"

/* A type that no probe compiles for keeps a size of 0. Any other trouble is a failure: left
 * untold, it would make good launches look wrong. */
clutil_status clu_probe_types(const struct clu_unit *unit, struct clu_build *build);

#endif
