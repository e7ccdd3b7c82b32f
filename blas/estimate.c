#include "estimate.h"

#include "sizes.h"

#include <math.h>

enum {
    EPILOGUE_DEPTH = 100, /* updating C costs as much as this many terms of the sum */
    STREAM_EDGE = 8,      /* and first reading a packed tile, as much as this many rows of C */
    FIRST_COMMANDS = 6,   /* of a job: two puts, two packs, a multiply and a get */
    REARRANGE_EDGE = 200, /* a kernel that does not pack loses this many rows, columns and terms */
};

bool clb_plan_lands(const struct clb_plan *plan, const struct clb_plan_request *request)
{
    return request->merges || plan->parts > 1 || plan->triangle != CLB_WHOLE;
}

double clb_product_seconds(const struct clb_rates *rates, size_t m, size_t n, size_t k)
{
    const double rows = (double)m, columns = (double)n, depth = (double)k;
    const double overhead = rates->packs
                                ? EPILOGUE_DEPTH / depth + STREAM_EDGE * (1 / rows + 1 / columns)
                                : REARRANGE_EDGE * (1 / rows + 1 / columns + 1 / depth);
    return 2 * rows * columns * depth * (1 + overhead) / rates->flops;
}

double clb_lone_product_seconds(const struct clb_rates *rates, size_t m, size_t n, size_t k)
{
    const size_t blocks = clb_divide_up(m, rates->block) * clb_divide_up(n, rates->block);
    return clb_product_seconds(rates, m, n, k) * (double)clb_round_up(blocks, rates->lanes) /
           (double)blocks;
}

static double steps_of(const struct clb_plan *plan)
{
    return (double)clb_divide_up(plan->part_depth, plan->step_depth);
}

double clb_plan_issue_seconds(const struct clb_plan *plan)
{
    return (double)plan->jobs * (steps_of(plan) + 1) * CLB_ISSUE_SECONDS;
}

/* One device's work. The times are in seconds, each for one job or one panel. */
struct load {
    double jobs, steps;
    double compute, download;
    double upload[2], panels[2]; /* by side; `panels` counts each time that one crosses */
};

static struct load load_of(const struct clb_plan *plan, const struct clb_plan_request *request)
{
    const struct clb_rates *const rates = &request->rates;
    const double link = fmin(rates->link, rates->host / (double)plan->devices);
    const double element = (double)request->element_size / link;
    const bool ragged = plan->triangle != CLB_WHOLE;
    struct load load = {
        .jobs = (double)(ragged ? clb_divide_up(plan->jobs, plan->devices)
                                : plan->home[0] * plan->home[1]),
        .steps = steps_of(plan),
        .download = (double)plan->tile[0] * (double)plan->tile[1] * element + rates->command,
    };

    /* The other queue's kernel takes up some of the lanes that this one leaves idle. */
    const double full = clb_product_seconds(rates, plan->tile[0], plan->tile[1], plan->step_depth);
    const double lone =
        clb_lone_product_seconds(rates, plan->tile[0], plan->tile[1], plan->step_depth);
    const double step = (lone + fmax(full, lone / (double)plan->queues)) / 2;
    load.compute =
        step * (double)plan->part_depth / (double)plan->step_depth + load.steps * rates->command;

    for (size_t side = 0; side < 2; side++)
        load.upload[side] = (double)plan->tile[side] * (double)plan->part_depth * element +
                            load.steps * rates->command;
    const size_t kept = plan->kept, bands = clb_divide_up(plan->home[kept], plan->band);
    const bool stays = plan->shells || (double)plan->cached[kept] >= load.steps;
    load.panels[kept] = stays ? (double)plan->home[kept] : load.jobs;
    load.panels[!kept] = fmin((double)(plan->home[!kept] * bands), load.jobs);
    return load;
}

/* How long the device idles for want of its first panels, in each band. */
static double starvation(const struct clb_plan *plan, const struct load *load)
{
    const size_t kept = plan->kept;
    const double band = (double)plan->band, both = load->upload[0] + load->upload[1];
    const double first_step = both / load->steps;
    const double overlap = load->compute * (1 - 1 / load->steps);
    if (!plan->shells) {
        const double bands = ceil((double)plan->home[kept] / band);
        return first_step + bands * band * fmax(load->upload[kept] - load->compute, 0);
    }
    /* Shell s is up after s uploads, and by then s (s - 1) jobs could have run. */
    const double aspect = (double)plan->tile[kept] / (double)plan->tile[!kept];
    const double upload = 2 * load->upload[kept];
    const double compute = load->compute * (plan->triangle != CLB_WHOLE ? 0.5 : aspect);
    const double shell = fmax(fmin(round((upload / compute + 1) / 2), band), 1);
    const double idle = shell * upload - shell * (shell - 1) * compute;
    return fmax(fmax(idle, both) - overlap, first_step);
}

double clb_plan_estimate(const struct clb_plan *plan, const struct clb_plan_request *request)
{
    const struct clb_rates *const rates = &request->rates;
    const struct load load = load_of(plan, request);
    const double devices = (double)plan->devices;
    const double uploads = load.panels[0] * load.upload[0] + load.panels[1] * load.upload[1];
    const double downloads = load.jobs * load.download;
    const double last_step = load.compute / load.steps;
    /* Two queues finish their last jobs together, and merges of one tile follow each other. */
    const double merge =
        clb_plan_lands(plan, request) ? load.download * (double)clb_max(plan->parts - 1, 1) : 0;
    const double drain = (double)(1 + plan->queues) / 2 * load.download + merge;

    const double copying = rates->copies_on_lanes ? 1 / (double)rates->lanes : 0;
    const double compute_bound = load.jobs * load.compute + copying * (uploads + downloads) +
                                 (1 - copying) * (starvation(plan, &load) + drain);
    const double upload_bound = uploads + last_step + load.download + merge +
                                (double)(plan->band - 1) * fmax(load.compute, load.download);
    const double download_bound = load.upload[0] + load.upload[1] + last_step + downloads + merge;
    const double merged = 1 - 1 / (double)plan->parts;
    const double traffic = uploads + downloads * (1 + merged * CLB_MERGE_TRAFFIC);
    const double host_bound =
        traffic * fmin(rates->link * devices / rates->host, 1) + last_step + merge;
    const double transfers = (load.panels[0] + load.panels[1]) * load.steps * devices;
    const double issue =
        clb_plan_issue_seconds(plan) + transfers * (rates->packs ? 2 : 1) * CLB_ISSUE_SECONDS;

    const double bound = fmax(fmax(compute_bound, upload_bound), fmax(download_bound, host_bound));
    /* Between plans that are nearly as fast, prefer fewer commands and less traffic. */
    const double last_to_start = (devices - 1) * FIRST_COMMANDS * CLB_ISSUE_SECONDS;
    return fmax(bound + last_to_start, issue) + issue / 4 + (uploads + downloads) * devices / 50;
}
