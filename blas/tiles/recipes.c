/* The table of our own kernels. Untuned, a multiply gets the first row that will do. */
#include "tiles/recipe.h"

#include "embedded.h"

/* The patch of C in registers is `vectors` vectors down and `columns` across. */
#define CPU_RECIPE(label, min_bytes, precision, lanes, vectors, columns, m, n, k)                  \
    {                                                                                              \
        .name = (label), .sources = {clb_cpu_cl}, .options = "-w -DLANES=" #lanes,                 \
        .precisions = (precision), .accuracy = CLB_STRICT,                                         \
        .suits = {.family = CLB_ANY_CPU, .min_vector_bytes = (min_bytes)}, .is_default = true,     \
        .block_m = (m), .block_n = (n), .block_k = (k), .threads = 1, .pack_threads = 1,           \
        .sliver_m = (size_t)(lanes) * (vectors), .sliver_n = (columns),                            \
    }

static const struct clb_recipe rows[] = {
    /* AVX-512 and NEON have 32 vector registers, and AVX2 has 16. */
    CPU_RECIPE("cpu-512", 64, CLB_FOR_SINGLE, 16, 3, 8, 240, 192, 256),
    CPU_RECIPE("cpu-512", 64, CLB_FOR_DOUBLE, 8, 3, 8, 120, 192, 256),
    CPU_RECIPE("cpu-256", 32, CLB_FOR_SINGLE, 8, 2, 6, 128, 192, 256),
    CPU_RECIPE("cpu-256", 32, CLB_FOR_DOUBLE, 4, 2, 6, 64, 192, 256),
    CPU_RECIPE("cpu-128", 0, CLB_FOR_SINGLE, 4, 2, 8, 128, 192, 256),
    CPU_RECIPE("cpu-128", 0, CLB_FOR_DOUBLE, 2, 4, 4, 64, 192, 256),
};

struct clb_recipes clb_built_in_recipes(void)
{
    return (struct clb_recipes){rows, sizeof rows / sizeof rows[0]};
}
