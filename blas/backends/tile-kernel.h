/* The one interface between the gemm pipeline and whatever multiplies its tiles.
 *
 * Everything here is column-major, and counts in elements unless it says bytes. The callers deal
 * with the trivial cases: m, n and k are never 0, and alpha is never 0. All functions issue
 * commands and return at once, and are safe on several threads. */
#ifndef CLB_TILE_KERNEL_H
#define CLB_TILE_KERNEL_H

#include "matrix/precision.h"

enum clb_side {
    CLB_SIDE_A,
    CLB_SIDE_B,
};

struct clb_shape {
    size_t m, n, k;
    bool adds; /* beta is not 0 */
};

/* A matrix in a buffer or view. */
struct clb_stored {
    clutil_buffer *buffer;
    size_t offset, ld;
};

/* One factor of a product: op(A) is extent x depth, and op(B) is depth x extent. */
struct clb_factor {
    enum clb_side side;
    size_t extent, depth;
    bool transposed, conjugated;
    struct clb_stored stored; /* a kernel that packs reads this in `pack` alone */
    clutil_buffer *packed;    /* at least packed_bytes long; NULL if that is 0 */
    struct clb_scalar alpha;  /* the product's, which a kernel may apply as it packs */
};

/* C = alpha op(A) op(B) + beta C. Beta is real. If it is 0, C is not read. */
struct clb_product {
    struct clb_factor a, b;
    struct clb_scalar alpha, beta;
    struct clb_stored c;
    clutil_buffer *scratch; /* at least scratch_bytes long; NULL if that is 0 */
    bool may_slice; /* k may be cut to fill the device, so that the bits depend on m and n too */
    /* Instead, a residue kernel's fallback adds so many terms at a time to C, if this is not 0. */
    size_t k_block;
    /* If not NULL, a kernel that multiplies terms by residues adds their number to the ulong in
     * this buffer, and first creates it if need be. */
    clutil_buffer **residue_terms;
};

/* A kernel made ready for one device and precision. Implementations extend it. */
struct clb_tile_kernel {
    const struct clb_tile_functions *functions;
    const char *name;
    clutil_device *device;
    enum clb_precision precision;
    size_t granule;  /* tile edges that are multiples of this waste no work */
    size_t block[2]; /* the rows and columns of C that one work-group makes; 0 if unknown */
    /* An element gets the same bits in a tile of any size, if tiles start at multiples of the
     * granule and are not sliced. */
    bool any_tiling;
    /* Products of this edge cubed or more run other code, which needs a test of its own; or 0. */
    size_t large_edge;
    size_t max_depth; /* 0 if there is no limit; else a multiple of the granule */
    /* A product costs so many more terms, and rows and columns, than it would a packed kernel. */
    size_t extra_depth, extra_edge;
};

struct clb_tile_functions {
    /* These two look at shapes and leading dimensions, and not at buffers. */
    size_t (*packed_bytes)(const struct clb_tile_kernel *kernel, const struct clb_factor *factor);
    size_t (*scratch_bytes)(const struct clb_tile_kernel *kernel,
                            const struct clb_product *product);

    /* Rewrites a factor as `multiply` wants it, for any number of products. Called only where
     * packed_bytes is not 0. */
    clutil_status (*pack)(const struct clb_tile_kernel *kernel, clutil_queue *queue,
                          const struct clb_factor *factor);
    /* Touches no element of C's buffer outside the m x n matrix. The same inputs give the same
     * bits. */
    clutil_status (*multiply)(const struct clb_tile_kernel *kernel, clutil_queue *queue,
                              const struct clb_product *product);
    /* From now on, large products run the code for small ones. Only if large_edge is not 0. */
    clutil_status (*avoid_large)(const struct clb_tile_kernel *kernel);

    void (*close)(struct clb_tile_kernel *kernel);
};

#endif
