/* The moduli of each precision, and what kernels/gpu/residue.cl needs to know of them:
 *
 *   MODULI, MODULUS_COUNT   pairwise coprime; their product P is the range
 *   ROOTS                   for complex types, a square root of -1 for each
 *   RADIUS                  the greatest 2-norm of a scaled line: a little under sqrt(P / 2)
 *   RANGE_BITS              P is under 2 to this power
 *   WEIGHTS                 the Chinese remainder theorem's, by part and then modulus
 *   MINUS_RANGE             -P
 *
 * The last two are fractions of 2^RANGE_BITS, cut to LIMBS words, the lowest first. */
#ifndef CLB_MODULI_H
#define CLB_MODULI_H

#include "backends/packed/config.h"

/* The real products that one product takes. */
size_t clb_plane_count(enum clb_precision precision);

/* The config's own options and those above, from malloc; NULL if memory ran out. */
char *clb_residue_options(const struct clb_kernel_config *config, enum clb_precision precision);

#endif
