/* A kernel config is one of our own kernels as data: its source, its shape, and the devices that it
 * is for. configs.c has the table, and packed-kernel.c runs any row of it.
 *
 * The source is compiled with these, and then the config's own options:
 *
 *   REAL (float or double)  REAL_BYTES  PARTS (2 if elements are complex)  BLOCK_M  BLOCK_N BLOCK_K
 *   THREADS  PACK_THREADS  A_CHUNK_BYTES  B_CHUNK_BYTES  MR  NR  GUARDED  GUARD_LINES
 *
 * It follows kernels/factor.cl, which presents any factor as a real one, and kernels/product.cl.
 * All sizes here count reals. It has three kernels, each on a 1-D grid.
 *
 *   pack_a, pack_b (FACTOR_PARAMETERS(f), global uchar *packed)
 *
 * A factor's elements are (e, d), by extent and depth. A panel is BLOCK_M (for B, BLOCK_N) values
 * of e, and a chunk is BLOCK_K values of d in one panel. There is one group of PACK_THREADS for
 * each chunk. Group g = panel * chunks_per_panel + step writes all of chunk g, padded with zeros,
 * at packed + g * chunk bytes. Each kernel chooses the layout inside a chunk.
 *
 *   multiply (uint m, uint n, uint k, REAL alpha, global const uchar *a, global const uchar *b,
 *             REAL beta, global REAL *c, ulong c_offset, ulong ldc)
 *
 * There is one group of THREADS for each BLOCK_M x BLOCK_N block of C, in any order. Element (i, j)
 * is c[c_offset + i + j * ldc], and none outside m x n may be touched. With beta = 0, C must not be
 * read.
 *
 * `a`, `b` and `packed` are aligned as a buffer is. Factors and `c` are aligned to one element.
 *
 * A config that has `groups_per_unit` can also be given slices of k, and one that is `direct` packs
 * nothing. kernels/product.cl has both. */
#ifndef CLB_CONFIG_H
#define CLB_CONFIG_H

#include "backends/tile-kernel.h"
#include "matrix/sizes.h"

enum clb_accuracy {
    CLB_STRICT,   /* IEEE multiply-add only */
    CLB_ACCURATE, /* as good as that, by other means: split precision, say */
    CLB_TF32,     /* rounds its inputs to 11 bits */
};

enum clb_family {
    CLB_ANY_CPU,
    CLB_ANY_GPU,
    CLB_NVIDIA,
    CLB_NVIDIA_DATA_CENTRE, /* 8.0, 9.0 and 10.x, which have the fast tensor cores */
    CLB_NVIDIA_OTHER,
};

/* The devices that a config suits. A bound of 0 is no bound. */
struct clb_suits {
    enum clb_family family;
    unsigned min_capability, max_capability; /* NVIDIA's compute capability: 86 is 8.6 */
    unsigned min_vector_bytes;               /* the native vector's width */
};

/* For shape.c's estimates. Those of GPUs are fitted to timings on an H200. */
struct clb_speed {
    unsigned terms_per_cycle; /* on one compute unit */
    unsigned extra_depth;     /* starting and storing a block costs as much as so many more terms */
    unsigned depth_to_add;    /* the same for reading C, where that costs more than its traffic */
};

enum {
    CLB_FOR_SINGLE = 1 << CLB_SINGLE,
    CLB_FOR_DOUBLE = 1 << CLB_DOUBLE,
    CLB_MAX_SOURCES = 5,
    /* Rows of A or columns of B that the guard accepts or refuses together. */
    CLB_GUARD_LINES = 128,
};

struct clb_kernel_config {
    const char *name;                     /* no spaces; unique among those of one precision */
    const char *sources[CLB_MAX_SOURCES]; /* joined in this order */
    const char *options;                  /* or NULL */
    clutil_binary_filter filter;          /* or NULL */

    unsigned precisions; /* CLB_FOR_SINGLE, CLB_FOR_DOUBLE or both; their complex types too */
    enum clb_accuracy accuracy;
    struct clb_suits suits;
    struct clb_speed speed;
    /* Comes before CLBlast untuned, on the devices that we have figures for: CPUs and NVIDIA's. */
    bool is_default;
    bool direct; /* it is chosen by a product's shape, and never by tuning */
    /* It adds only to the blocks that a residue kernel's guard refuses. If it slices k, it
     * multiplies the others by beta. */
    bool is_guarded;
    bool has_guard;   /* it is a residue kernel's: see backends/residue/ */
    size_t min_depth; /* shorter sums go to the next kernel */

    size_t block_m, block_n, block_k;
    size_t threads, pack_threads;
    size_t groups_per_unit; /* that keep a compute unit busy; 0 if k cannot be sliced */
    size_t a_chunk_bytes, b_chunk_bytes; /* 0 for one REAL an element */
    /* The micro-tile, as in BLIS. If not 0, chunks are not padded to whole blocks: a packed factor
     * is round_up(extent, mr or nr) x depth REALs. */
    size_t mr, nr;
};

struct clb_config_table {
    const struct clb_kernel_config *rows; /* the best first */
    size_t count;
};

struct clb_config_table clb_built_in_configs(void);

/* A guarded config's packed factor ends with these, which the residue kernel writes. */
static inline size_t clb_verdict_bytes(const struct clb_factor *factor)
{
    return clb_divide_up(factor->extent, CLB_GUARD_LINES) * sizeof(cl_ulong);
}

size_t clb_chunk_bytes(const struct clb_kernel_config *config, enum clb_precision precision,
                       enum clb_side side);

/* What the compiler gets, from malloc; NULL if memory ran out. */
char *clb_config_source(const struct clb_kernel_config *config);
char *clb_config_options(const struct clb_kernel_config *config, enum clb_precision precision);
/* NULL on failure. */
clutil_program *clb_config_build(const struct clb_kernel_config *config, clutil_device *device,
                                 enum clb_precision precision);

/* Compiles it, whether or not it suits the device, and checks nothing. NULL on failure. */
struct clb_tile_kernel *clb_packed_open(const struct clb_kernel_config *config,
                                        clutil_device *device, enum clb_precision precision);

#endif
