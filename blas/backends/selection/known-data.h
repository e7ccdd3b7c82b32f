/* A known product's matrices on the host: what goes in, and whether what came out is right. */
#ifndef CLB_KNOWN_DATA_H
#define CLB_KNOWN_DATA_H

#include "backends/selection/known-product.h"

enum clb_known_matrix { CLB_KNOWN_A, CLB_KNOWN_B, CLB_KNOWN_C, CLB_KNOWN_MATRICES };

struct clb_known_data {
    struct clb_known_product plan;
    enum clb_precision precision;
    struct clb_product product; /* without its buffers */
    size_t bytes[CLB_KNOWN_MATRICES];
    void *host[CLB_KNOWN_MATRICES];
};

/* Allocates nothing. */
struct clb_known_data clb_known_lay_out(const struct clb_known_product *plan,
                                        enum clb_precision precision);

/* Free it afterwards, whatever the status. */
clutil_status clb_known_fill(struct clb_known_data *data);
void clb_known_free(struct clb_known_data *data);

/* Once host[CLB_KNOWN_C] holds the result. */
clutil_status clb_known_verify(const struct clb_known_data *data);

#endif
