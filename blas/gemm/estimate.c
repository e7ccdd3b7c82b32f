#include "gemm/estimate.h"

#include "matrix/sizes.h"

#include <math.h>

enum {
    EPILOGUE_DEPTH = 100, /* updating C costs as much as this many terms of the sum */
    STREAM_EDGE = 8,      /* and first reading a packed tile, as much as this many rows of C */
    FIRST_COMMANDS = 6,   /* of a job: two puts, two packs, a multiply and a get */
    REARRANGE_EDGE = 200, /* a kernel that does not pack loses this many rows, columns and terms */
};

#define ISSUE_WEIGHT 0.25 /* a penalty on the host's time, even where it is hidden */

/* Unlike libm's, these are inlined, and a search makes thousands of estimates. */
static double least(double a, double b)
{
    return a < b ? a : b;
}

static double most(double a, double b)
{
    return a > b ? a : b;
}

bool clb_plan_merges(const struct clb_plan *plan, const struct clb_plan_request *request)
{
    return request->merges || plan->slices > 1 || plan->triangle != CLB_WHOLE;
}

/* 2 m n k (1 + overhead) / flops. The overhead counts the passes over C and the operands:
 *   packed:    (EPILOGUE_DEPTH + extra_depth) / k + (STREAM_EDGE + extra_edge) (1 / m + 1 / n)
 *   unpacked:  REARRANGE_EDGE (1 / m + 1 / n + 1 / k) */
double clb_product_seconds(const struct clb_rates *rates, size_t m, size_t n, size_t k)
{
    const double rows = (double)m, columns = (double)n, depth = (double)k;
    const double overhead =
        rates->packs ? (double)(EPILOGUE_DEPTH + rates->extra_depth) / depth +
                           (double)(STREAM_EDGE + rates->extra_edge) * (1 / rows + 1 / columns)
                     : REARRANGE_EDGE * (1 / rows + 1 / columns + 1 / depth);
    return 2 * rows * columns * depth * (1 + overhead) / rates->flops;
}

/* Wave quantisation: the last wave of blocks takes as long as a full one. */
double clb_lone_product_seconds(const struct clb_rates *rates, size_t m, size_t n, size_t k)
{
    const size_t blocks = clb_divide_up(m, rates->block[0]) * clb_divide_up(n, rates->block[1]);
    return clb_product_seconds(rates, m, n, k) *
           (double)clb_round_up(blocks, rates->compute_units) / (double)blocks;
}

static double k_blocks_of(const struct clb_plan *plan)
{
    return (double)clb_divide_up(plan->slice_depth, plan->kc);
}

/* The least that the host spends issuing the plan's commands. */
static double issue_seconds(const struct clb_plan *plan)
{
    return (double)plan->jobs * (k_blocks_of(plan) + 1) * CLB_ISSUE_SECONDS;
}

/* When the last device starts, since the host issues to one after another. */
static double last_to_start(const struct clb_plan *plan)
{
    return (double)(plan->devices - 1) * FIRST_COMMANDS * CLB_ISSUE_SECONDS;
}

/* The share of C's rows or columns that a partition has, on average. */
static double partition_share(const struct clb_plan *plan, size_t side)
{
    const size_t partitions = plan->devices / plan->slices, stacked = partitions / plan->strips;
    const size_t squares = stacked * partitions + partitions % plan->strips * (stacked + 1);
    return (double)(side == CLB_SIDE_A ? plan->strips * partitions : squares) /
           (double)(partitions * partitions);
}

double clb_plan_least_seconds(const struct clb_plan *plan, const struct clb_plan_request *request)
{
    const double m = (double)request->m, n = (double)request->n, k = (double)request->k;
    const double devices = (double)plan->devices, slices = (double)plan->slices;
    const double inputs =
        (m * partition_share(plan, CLB_SIDE_A) + n * partition_share(plan, CLB_SIDE_B)) * k /
        slices;
    const double outputs = m * n * (slices + (slices - 1) * CLB_MERGE_TRAFFIC);
    const double bytes = (double)request->element_size * (devices * inputs + outputs);
    const double link = (double)request->element_size * inputs / request->rates.link;
    const double compute = 2 * m * n * k / devices / request->rates.flops;
    const double seconds = most(most(compute, link), bytes / request->rates.host);
    const double issue = issue_seconds(plan);
    return most((plan->triangle == CLB_WHOLE ? seconds : seconds / 2) + last_to_start(plan),
                issue) +
           ISSUE_WEIGHT * issue;
}

/* One device's work. The times are in seconds, each for one job or one panel. */
struct load {
    double jobs, k_blocks, band, prologue[2];
    double compute, download;
    double upload[2], panels[2];        /* by side; `panels` counts each time that one crosses */
    double packing, uploads, downloads; /* of all the jobs */
    double contention; /* how much longer a transfer takes beside one the other way */
};

static double job_seconds(const struct clb_plan *plan, const struct clb_rates *rates)
{
    /* A second queue's kernel may or may not fill a partial wave, so take the mean. */
    const double full = clb_product_seconds(rates, plan->tile[0], plan->tile[1], plan->kc);
    const double lone = clb_lone_product_seconds(rates, plan->tile[0], plan->tile[1], plan->kc);
    const double k_block = (lone + most(full, lone / (double)plan->queues)) / 2;
    return k_block * (double)plan->slice_depth / (double)plan->kc +
           k_blocks_of(plan) * rates->command;
}

/* For a device in a strip that has `stacked` partitions. */
static struct load load_of(const struct clb_plan *plan, const struct clb_plan_request *request,
                           size_t stacked)
{
    const struct clb_rates *const rates = &request->rates;
    const double host = rates->host / (double)plan->devices, link = least(rates->link, host);
    const double element = (double)request->element_size / link;
    const size_t partition[] = {
        clb_divide_up(plan->tiles[0], stacked),
        clb_divide_up(plan->tiles[1] * stacked, plan->devices / plan->slices)};
    struct load load = {
        .jobs = (double)(plan->triangle == CLB_WHOLE ? partition[0] * partition[1]
                                                     : clb_divide_up(plan->jobs, plan->devices)),
        .k_blocks = k_blocks_of(plan),
        .compute = job_seconds(plan, rates),
        .download = (double)plan->tile[0] * (double)plan->tile[1] * element + rates->command,
        .contention = most(2 * link / least(rates->duplex, host) - 1, 0),
    };
    for (size_t side = 0; side < 2; side++) {
        load.upload[side] = (double)plan->tile[side] * (double)plan->slice_depth * element +
                            load.k_blocks * rates->command;
        /* A partition too narrow for the prologue makes it longer on the other side. */
        const size_t length = clb_divide_up(clb_plan_prologue_jobs(plan), partition[!side]);
        load.prologue[side] =
            (double)clb_min(clb_max(plan->prologue[side], length), partition[side]);
    }
    const size_t kept = plan->kept, bands = clb_divide_up(partition[kept], plan->band);
    const bool stays = plan->by_squares || (double)plan->cached[kept] >= load.k_blocks;
    load.band = (double)clb_min(plan->band, partition[kept]);
    load.panels[kept] = stays ? (double)partition[kept] : load.jobs;
    load.panels[!kept] = least((double)(partition[!kept] * bands), load.jobs);
    load.uploads = load.panels[0] * load.upload[0] + load.panels[1] * load.upload[1];
    load.downloads = load.jobs * load.download;
    load.packing = rates->packs ? load.uploads * link * rates->packing : 0;
    return load;
}

/* A square of s x s jobs needs s pairs of panels. While they arrive, the device can run the
 * s (s - 1) jobs that do not need the last, so it idles for
 *   wait(s) = s upload - s (s - 1) compute,
 * which peaks at s = (upload / compute + 1) / 2. Returns the greatest for s from `first` to `last`.
 * `gain` is the time that one job keeps the device busy without holding up the uploads. */
static double square_wait(const struct clb_plan *plan, const struct load *load, double gain,
                          double first, double last)
{
    const double aspect = (double)plan->tile[plan->kept] / (double)plan->tile[!plan->kept];
    const double upload = 2 * load->upload[plan->kept];
    const double compute = gain * (plan->triangle != CLB_WHOLE ? 0.5 : aspect);
    const double worst = compute > 0 ? round((upload / compute + 1) / 2) : last;
    const double edge = most(least(worst, last), first);
    return first > last ? 0 : edge * upload - edge * (edge - 1) * compute;
}

/* How long the device waits for panels: until its prologue ends, and in all. */
struct idle_time {
    double prologue, all;
};

static struct idle_time idle_time(const struct clb_plan *plan, const struct load *load)
{
    const size_t kept = plan->kept;
    const double jobs = (double)clb_plan_prologue_jobs(plan), edge = load->prologue[kept];
    const double k_block = load->compute / load->k_blocks, both = load->upload[0] + load->upload[1];
    const double first_round =
        most(square_wait(plan, load, load->compute, 1, jobs > 1 ? edge : 0), both);
    const double uploads =
        load->prologue[0] * load->upload[0] + load->prologue[1] * load->upload[1];
    const double last_round = uploads + edge * k_block - jobs * load->compute;
    const double prologue = most(first_round / load->k_blocks, last_round);
    if (!plan->by_squares) {
        const double panels = (double)clb_round_up(plan->partition[kept], plan->band);
        return (struct idle_time){
            prologue, both / load->k_blocks + panels * most(load->upload[kept] - load->compute, 0)};
    }
    const double gain = load->compute - load->contention * load->download;
    const double later =
        square_wait(plan, load, gain, edge + 1, load->band) - (load->compute - k_block);
    return (struct idle_time){prologue, most(prologue, later)};
}

/* The longest of three critical paths:
 *   computing    all jobs + packing + waits for panels + the last download
 *   uploading    all uploads + the jobs that need the last panel + the last download
 *   downloading  the time to the first result + all downloads
 * A transfer that overlaps one the other way takes 1 + contention times as long. */
static double device_seconds(const struct clb_plan *plan, const struct clb_plan_request *request,
                             const struct load *load)
{
    const struct clb_rates *const rates = &request->rates;
    const struct idle_time idle = idle_time(plan, load);
    const double uploads = load->uploads, downloads = load->downloads;
    const double k_block = load->compute / load->k_blocks;
    const double prologue = (double)clb_plan_prologue_jobs(plan);
    const double first_result = idle.prologue + prologue * load->compute - (prologue - 1) * k_block;

    /* Two queues finish their last jobs together. */
    const double drain = (double)(1 + plan->queues) / 2 * load->download;
    const double copying = rates->copies_on_cores ? 1 / (double)rates->compute_units : 0;
    const double computing = load->jobs * load->compute + load->packing +
                             copying * (uploads + downloads) + (1 - copying) * (idle.all + drain);

    /* `last_jobs` need the last panel. Of the others, `early` end while uploads are still going,
     * and their downloads compete with those for `overlap` seconds. */
    const double last_jobs = prologue < load->jobs ? load->band : 1;
    const double early = least(load->jobs - last_jobs, (uploads - idle.all) / load->compute);
    const double overlap = most(least(early * load->download, uploads - first_result), 0);
    const double uploading = uploads + load->contention * overlap + k_block + drain +
                             (last_jobs - 1) * most(load->compute, load->download);

    const double shared = most(least(uploads - first_result, downloads), 0);
    const double downloading = first_result + downloads + load->contention * shared;
    return most(computing, most(uploading, downloading));
}

/* max(max(slowest device, host's memory traffic) + merges + start-up, time to issue commands) */
double clb_plan_estimate(const struct clb_plan *plan, const struct clb_plan_request *request)
{
    const struct clb_rates *const rates = &request->rates;
    const size_t partitions = plan->devices / plan->slices, stacked = partitions / plan->strips;
    const double devices = (double)plan->devices;

    /* There are at most two kinds of strip. The sums are averages over the devices. */
    double slowest = 0, uploads = 0, downloads = 0, download = 0, transfers = 0;
    for (size_t extra = 0; extra <= (partitions % plan->strips != 0); extra++) {
        const size_t strips =
            extra ? partitions % plan->strips : plan->strips - partitions % plan->strips;
        const double share = (double)(strips * (stacked + extra)) / (double)partitions;
        const struct load load = load_of(plan, request, stacked + extra);
        slowest = most(slowest, device_seconds(plan, request, &load));
        uploads += share * load.uploads;
        downloads += share * load.downloads;
        transfers += share * (load.panels[0] + load.panels[1]) * load.k_blocks;
        download = load.download;
    }

    const double merged = 1 - 1 / (double)plan->slices;
    const double traffic = uploads + downloads * (1 + merged * CLB_MERGE_TRAFFIC);
    const double host = traffic * least(rates->link * devices / rates->host, 1);
    /* Merges of one tile follow each other. */
    const double merges =
        clb_plan_merges(plan, request) ? download * (double)clb_max(plan->slices - 1, 1) : 0;
    const double issue =
        issue_seconds(plan) + transfers * devices * (rates->packs ? 2 : 1) * CLB_ISSUE_SECONDS;
    const double seconds = most(most(slowest, host) + merges + last_to_start(plan), issue);

    /* Small penalties break ties towards fewer commands, less traffic and no prologue. */
    return seconds * (clb_plan_prologue_jobs(plan) > 1 ? 1.01 : 1) + ISSUE_WEIGHT * issue +
           (uploads + downloads) / 50;
}
