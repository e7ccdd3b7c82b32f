#include "dealer.h"

#include <stdlib.h>
#include <string.h>

#define THEFT_COST 0.5 /* in jobs: the thief may lack the panels */

bool clb_dealer_init(struct clb_dealer *dealer, const struct clb_plan *plan, size_t hand_count)
{
    *dealer = (struct clb_dealer){
        .plan = plan,
        .jobs = calloc(plan->jobs, sizeof *dealer->jobs),
        .parts_dealt = calloc(plan->tiles[0] * plan->tiles[1], sizeof *dealer->parts_dealt),
        .hands = calloc(hand_count, sizeof *dealer->hands),
        .hand_count = hand_count,
    };
    if (!dealer->jobs || !dealer->parts_dealt || !dealer->hands)
        return false;
    clb_plan_order(plan, dealer->jobs);
    for (size_t i = 0; i < hand_count; i++) {
        dealer->hands[i].speed = 1;
        if (i < plan->devices) {
            dealer->hands[i].next = clb_plan_home_begin(plan, i);
            dealer->hands[i].end = clb_plan_home_begin(plan, i + 1);
        }
    }
    return true;
}

void clb_dealer_destroy(struct clb_dealer *dealer)
{
    free(dealer->jobs);
    free(dealer->parts_dealt);
    free(dealer->hands);
}

static double work_ahead(const struct clb_hand *hand)
{
    return hand->backlog + (double)(hand->end - hand->next);
}

/* Whether one more job would keep this hand busy after the faster ones could have done everything.
 */
static bool would_hold_up(const struct clb_dealer *dealer, const struct clb_hand *hand)
{
    const double finish = (hand->backlog + 1) / hand->speed;
    double work = -hand->backlog, speed = 0;
    bool beaten = false;
    for (size_t i = 0; i < dealer->hand_count; i++) {
        const struct clb_hand *const other = &dealer->hands[i];
        work += work_ahead(other);
        if (other == hand)
            continue;
        speed += other->speed;
        beaten |=
            other->speed > hand->speed && (other->backlog + 1 + THEFT_COST) / other->speed < finish;
    }
    return beaten && work / speed < finish;
}

/* Takes the job at one end of a home, if the part before it has gone out. */
static bool take(struct clb_dealer *dealer, struct clb_hand *home, bool last, struct clb_job *job)
{
    *job = dealer->jobs[last ? home->end - 1 : home->next];
    size_t *const dealt = &dealer->parts_dealt[clb_plan_tile_number(dealer->plan, *job)];
    if (*dealt != job->part)
        return false;
    ++*dealt;
    if (last)
        home->end--;
    else
        home->next++;
    return true;
}

/* Takes from the hand that is furthest behind, and failing that from any other that is. */
static bool steal(struct clb_dealer *dealer, const struct clb_hand *thief, struct clb_job *job)
{
    const double finish = (thief->backlog + 1 + THEFT_COST) / thief->speed;
    struct clb_hand *victim = NULL;
    double latest = finish;
    for (size_t i = 0; i < dealer->hand_count; i++) {
        struct clb_hand *const other = &dealer->hands[i];
        if (other != thief && other->next < other->end &&
            work_ahead(other) / other->speed > latest) {
            victim = other;
            latest = work_ahead(other) / other->speed;
        }
    }
    if (victim && take(dealer, victim, true, job))
        return true;
    for (size_t i = 0; victim && i < dealer->hand_count; i++) {
        struct clb_hand *const other = &dealer->hands[i];
        if (other->next < other->end && work_ahead(other) / other->speed > finish &&
            take(dealer, other, false, job))
            return true;
    }
    return false;
}

static bool is_fastest_and_all_idle(const struct clb_dealer *dealer, const struct clb_hand *hand)
{
    for (size_t i = 0; i < dealer->hand_count; i++)
        if (dealer->hands[i].backlog > 0 || dealer->hands[i].speed > hand->speed)
            return false;
    return true;
}

/* The earliest job that is left is always in turn. */
static bool take_earliest(struct clb_dealer *dealer, struct clb_job *job)
{
    for (size_t i = 0; i < dealer->hand_count; i++)
        if (dealer->hands[i].next < dealer->hands[i].end)
            return take(dealer, &dealer->hands[i], false, job);
    return false;
}

bool clb_dealer_deal(struct clb_dealer *dealer, size_t hand, struct clb_job *job)
{
    struct clb_hand *const own = &dealer->hands[hand];
    if (would_hold_up(dealer, own))
        return false;
    if (own->next < own->end ? take(dealer, own, false, job) : steal(dealer, own, job))
        return true;
    return is_fastest_and_all_idle(dealer, own) && take_earliest(dealer, job);
}

bool clb_dealer_next_step(struct clb_dealer *dealer, size_t hand, bool has_room,
                          struct clb_turn *turn)
{
    const struct clb_plan *const plan = dealer->plan;
    struct clb_hand *const own = &dealer->hands[hand];
    const bool opening = own->jobs_begun < clb_plan_opening_jobs(plan);
    *turn = (struct clb_turn){.seat = opening ? own->jobs_begun : 0,
                              .queue = own->jobs_begun % plan->queues};
    if (has_room && (opening || own->open_count == 0) &&
        clb_dealer_deal(dealer, hand, &turn->job)) {
        own->jobs_begun++;
        own->backlog++;
    } else if (own->open_count > 0) {
        *turn = own->open[0];
        memmove(own->open, own->open + 1, --own->open_count * sizeof *own->open);
    } else {
        return false;
    }
    if (turn->step + 1 < clb_plan_steps(plan, turn->job)) {
        own->open[own->open_count] = *turn;
        own->open[own->open_count++].step++;
    }
    return true;
}
