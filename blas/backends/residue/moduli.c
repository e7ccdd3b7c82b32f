#include "backends/residue/moduli.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The largest that fit a byte. The complex ones are products of primes 4n + 1, since only those
 * have a square root of -1. */
static const unsigned real_moduli[] = {256, 255, 253, 251, 247, 241, 239, 233,
                                       229, 227, 223, 217, 211, 199, 197, 193};
static const unsigned complex_moduli[] = {241, 233, 229, 221, 205, 197, 193, 181, 173,
                                          157, 149, 137, 113, 109, 101, 97,  89};

struct moduli {
    const unsigned *values;
    size_t count;
};

/* With one fewer, the guard would refuse normally distributed data at k = 16384. */
static const struct moduli moduli_of[CLB_PRECISIONS] = {
    [CLB_SINGLE] = {real_moduli, 9},
    [CLB_DOUBLE] = {real_moduli, 16},
    [CLB_COMPLEX_SINGLE] = {complex_moduli, 9},
    [CLB_COMPLEX_DOUBLE] = {complex_moduli, 17},
};

size_t clb_plane_count(enum clb_precision precision)
{
    return moduli_of[precision].count * clb_parts(precision);
}

/* 0 if there is none. */
static unsigned root_of_minus_one(unsigned modulus)
{
    unsigned root = modulus - 1;
    while (root > 0 && (root * root + 1) % modulus != 0)
        root--;
    return root;
}

/* The inverse of `times` the other moduli. */
static unsigned cofactor_inverse(struct moduli moduli, size_t which, unsigned times)
{
    const unsigned modulus = moduli.values[which];
    for (size_t i = 0; i < moduli.count; i++)
        times = times * (i == which ? 1 : moduli.values[i]) % modulus;
    unsigned inverse = 1;
    while (inverse * times % modulus != 1)
        inverse++;
    return inverse;
}

enum { LIMBS = 4, LIMB_BITS = 32 };

/* Prints the top `kept` limbs of the product of all moduli, with `factor` in place of one, and
 * shifted to be a fraction of 2^bits. A `mask` of ones negates it, but for a unit. */
static void print_product(FILE *text, struct moduli moduli, size_t which, unsigned factor,
                          size_t bits, size_t kept, uint32_t mask)
{
    const size_t shift = (size_t)LIMBS * LIMB_BITS - bits;
    uint32_t limbs[LIMBS] = {0};
    limbs[shift / LIMB_BITS] = 1U << shift % LIMB_BITS;
    for (size_t i = 0; i < moduli.count; i++) {
        uint64_t carry = 0;
        for (size_t limb = 0; limb < LIMBS; limb++, carry >>= LIMB_BITS) {
            carry += (uint64_t)limbs[limb] * (i == which ? factor : moduli.values[i]);
            limbs[limb] = (uint32_t)carry;
        }
    }
    for (size_t limb = LIMBS - kept; limb < LIMBS; limb++)
        fprintf(text, "%#" PRIx32 ",", limbs[limb] ^ mask);
}

static void print_constants(FILE *text, enum clb_precision precision)
{
    const struct moduli moduli = moduli_of[precision];
    double range = 1;
    fputs(" -DMODULI=", text);
    for (size_t i = 0; i < moduli.count; i++) {
        fprintf(text, "%u,", moduli.values[i]);
        range *= moduli.values[i];
    }
    fputs(" -DROOTS=", text);
    for (size_t i = 0; i < moduli.count; i++)
        fprintf(text, "%u,", root_of_minus_one(moduli.values[i]));

    /* The planes hold x + jy and x - jy, so their sum is 2x and their difference 2jy. */
    const size_t bits = (size_t)ilogb(range) + 1, kept = clb_is_double(precision) ? 3 : 2;
    fputs(" -DWEIGHTS=", text);
    for (size_t part = 0; part < clb_parts(precision); part++)
        for (size_t i = 0; i < moduli.count; i++) {
            const unsigned times = part == 0 ? (unsigned)clb_parts(precision)
                                             : 2 * root_of_minus_one(moduli.values[i]);
            print_product(text, moduli, i, cofactor_inverse(moduli, i, times), bits, kept, 0);
        }
    fputs(" -DMINUS_RANGE=", text);
    print_product(text, moduli, 0, moduli.values[0], bits, kept, UINT32_MAX);
    /* The margin covers the rounding of norms, and of the quotient by P. */
    fprintf(text, " -DMODULUS_COUNT=%zu -DRANGE_BITS=%zu -DLIMBS=%zu -DRADIUS=%" PRIu64 "UL",
            moduli.count, bits, kept, (uint64_t)(0.99 * sqrt(range / 2)));
}

char *clb_residue_options(const struct clb_kernel_config *config, enum clb_precision precision)
{
    char *options = NULL;
    size_t length = 0;
    FILE *const text = open_memstream(&options, &length);
    if (!text)
        return NULL;
    fputs(config->options, text);
    print_constants(text, precision);
    const bool is_whole = !ferror(text);
    if (fclose(text) == 0 && is_whole)
        return options;
    free(options);
    return NULL;
}
