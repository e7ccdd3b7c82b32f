#include "floor.h"

#include "gemm/estimate.h"

#include <math.h>

enum {
    SHARES = 840, /* which 1 to 8 all divide */
    DEPTHS = 64,
    STAGES = 32,
};

/* One device's share of the multiplications. */
struct box {
    double shorter, longer, depth;
    double up, down; /* bytes */
};

static struct box box_of(const struct clb_plan_request *request, double rows, double columns,
                         double depth)
{
    const double size = (double)request->element_size;
    return (struct box){fmin(rows, columns), fmax(rows, columns), depth,
                        size * depth * (rows + columns), size * rows * columns};
}

/* While its first rows and columns go up, a device can have finished only where those cross. All
 * the rest crosses the link afterwards. */
static double link_seconds(const struct clb_rates *rates, struct box box)
{
    double seconds = 0;
    for (int stage = 0; stage <= STAGES; stage++) {
        const double sent = (double)stage / STAGES, lines = sent * (box.shorter + box.longer);
        const double rows = fmin(lines / 2, box.shorter);
        const double up = (1 - sent) * box.up;
        const double down = (1 - rows * (lines - rows) / (box.shorter * box.longer)) * box.down;
        const double rest =
            fmax(fmax(up, down) / rates->link, (up + down) / fmax(rates->duplex, rates->link));
        seconds = fmax(seconds, sent * box.up / rates->link + rest);
    }
    return seconds;
}

struct cost {
    double seconds; /* of the device */
    double traffic; /* bytes, through the host */
};

static struct cost box_cost(const struct clb_plan_request *request, struct box box)
{
    const struct clb_rates *const rates = &request->rates;
    const double compute = 2 * box.shorter * box.longer * box.depth / rates->flops +
                           (rates->packs ? box.up * rates->packing : 0);
    const double merged = box.down * (1 - box.depth / (double)request->k);
    return (struct cost){fmax(compute, link_seconds(rates, box)),
                         box.up + box.down + CLB_MERGE_TRAFFIC * merged};
}

/* The least that a share costs, each figure under its own best box. At any one depth, that is the
 * squarest. */
static struct cost cost_of(const struct clb_plan_request *request, double share)
{
    const double m = (double)request->m, n = (double)request->n;
    struct cost least = {INFINITY, INFINITY};
    for (int i = 0; i <= DEPTHS; i++) {
        const double depth = pow(share, (double)i / DEPTHS), area = m * n * share / depth;
        const double edge = fmin(sqrt(area), fmin(m, n));
        const struct cost cost =
            box_cost(request, box_of(request, edge, area / edge, depth * (double)request->k));
        least = (struct cost){fmin(least.seconds, cost.seconds), fmin(least.traffic, cost.traffic)};
    }
    return least;
}

/* Tries each size of the largest share. Traffic grows more slowly than a share does, so it is least
 * when as many devices as can have that share, and one has the rest. */
double floor_seconds(const struct clb_plan_request *request)
{
    double best = INFINITY;
    for (size_t largest = SHARES / request->devices; largest <= SHARES; largest++) {
        const struct cost cost = cost_of(request, (double)largest / SHARES);
        if (cost.seconds >= best)
            break;
        const size_t whole = SHARES / largest, rest = SHARES % largest;
        const double traffic = (double)whole * cost.traffic +
                               (rest ? cost_of(request, (double)rest / SHARES).traffic : 0);
        best = fmin(best, fmax(cost.seconds, traffic / request->rates.host));
    }
    return best;
}

static double layout_seconds(const struct clb_plan_request *request, const struct clb_plan *layout)
{
    const double slices = (double)layout->slices, partitions = (double)layout->devices / slices;
    double seconds = 0, traffic = 0;
    for (size_t strip = 0; strip < layout->strips; strip++) {
        const double stacked = (double)(clb_plan_devices_before(layout, strip + 1) -
                                        clb_plan_devices_before(layout, strip));
        const struct cost cost = box_cost(request, box_of(request, (double)request->m / stacked,
                                                          (double)request->n * stacked / partitions,
                                                          (double)request->k / slices));
        seconds = fmax(seconds, cost.seconds);
        traffic += slices * stacked * cost.traffic;
    }
    return fmax(seconds, traffic / request->rates.host);
}

double floor_seconds_in_strips(const struct clb_plan_request *request)
{
    double best = INFINITY;
    struct clb_plan x = {0};
    for (x.slices = 1; x.slices <= request->devices; x.slices++)
        for (x.devices = x.slices; x.devices <= request->devices; x.devices += x.slices)
            for (x.strips = 1; x.strips <= x.devices / x.slices; x.strips++)
                best = fmin(best, layout_seconds(request, &x));
    return best;
}
