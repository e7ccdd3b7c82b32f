#include "device/selection.h"

#include "base/error.h"
#include "base/text.h"
#include "device/facts.h"

#include <stdlib.h>

#define EVERY_PART SIZE_MAX

/* A number from here up is part of a name, as in "4090". */
enum { FIRST_MODEL_NUMBER = 100 };

/* [!]subject[/parts[:part]] */
struct item {
    struct clu_text text, subject;
    bool leaves_out, is_index;
    size_t index, parts, part;
};

struct selector {
    const struct clu_inventory *inventory;
    const char *list, *origin;
    struct clu_selection *selection;
};

/* Fails with the fault of one item, and the devices to choose from. */
static clutil_status refuse(const struct selector *selector, clutil_status status,
                            struct clu_text item, const char *fault)
{
    clutil_fail(status, "%s is \"%s\": \"%.*s\" %s. The devices are:", selector->origin,
                selector->list, CLU_SHOW(item), fault);
    for (size_t i = 0; i < selector->inventory->count; i++) {
        const struct clu_hardware *const device = &selector->inventory->devices[i];
        clutil_fail(status, "%s\n  %zu: %s%s%s (%s, %zu compute units)", clutil_last_error(), i,
                    device->facts.name, *device->board ? ", " : "", device->board,
                    clu_kind_name(device->facts.kind), device->facts.compute_units);
    }
    if (*selector->inventory->skipped)
        clutil_fail(status, "%s\nSkipped %s", clutil_last_error(), selector->inventory->skipped);
    return status;
}

/* Returns what is wrong, or NULL. */
static const char *parse_split(struct item *item)
{
    size_t after_slash = item->subject.length;
    while (after_slash > 0 && item->subject.at[after_slash - 1] != '/')
        after_slash--;
    if (after_slash == 0)
        return NULL;
    struct clu_text rest = clu_text_trim(
        (struct clu_text){item->subject.at + after_slash, item->subject.length - after_slash});
    if (!clu_text_take_number(&rest, &item->parts))
        return NULL; /* names have slashes too */
    item->subject = clu_text_trim((struct clu_text){item->subject.at, after_slash - 1});

    rest = clu_text_trim(rest);
    const bool one_part = rest.length > 0;
    if (one_part && !(clu_text_take(&rest, ":") && clu_text_is_number(rest, &item->part)))
        return "is not like cpu/4 or cpu/4:0";
    if (item->parts == 0)
        return "splits a device into no parts";
    if (one_part && item->part >= item->parts)
        return "asks for a part beyond the last (they count from 0)";
    return item->leaves_out ? "leaves out sub-devices: list those to keep instead" : NULL;
}

static const char *parse_item(struct clu_text text, struct item *item)
{
    *item = (struct item){.text = text, .parts = 1, .part = EVERY_PART};
    item->leaves_out = clu_text_take(&text, "!");
    item->subject = clu_text_trim(text);
    const char *const fault = parse_split(item);
    if (fault)
        return fault;
    item->is_index =
        clu_text_is_number(item->subject, &item->index) && item->index < FIRST_MODEL_NUMBER;
    return item->subject.length == 0 ? "names no device" : NULL;
}

static bool matches(const struct item *item, const struct clu_inventory *inventory, size_t device)
{
    const clutil_device_facts *const facts = &inventory->devices[device].facts;
    if (item->is_index)
        return item->index == device;
    if (clu_text_is(item->subject, "all"))
        return true;
    for (clutil_device_kind kind = CLUTIL_DEVICE_CPU; kind <= CLUTIL_DEVICE_ACCELERATOR; kind++)
        if (clu_text_is(item->subject, clu_kind_name(kind)))
            return facts->kind == kind;
    return clu_text_contains(clu_text_of(facts->name), item->subject) ||
           clu_text_contains(clu_text_of(inventory->devices[device].board), item->subject);
}

/* An item that matches one card under two platforms selects it once. */
static bool selects(const struct item *item, const struct clu_inventory *inventory, size_t device)
{
    const size_t preferred = clu_inventory_preferred(inventory, device);
    return matches(item, inventory, device) &&
           (preferred == device || !matches(item, inventory, preferred));
}

/* A device is selected twice only if both items gave its index. */
static clutil_status add(struct clu_selection *selection, struct clu_pick pick)
{
    for (size_t i = 0; i < selection->count; i++) {
        struct clu_pick *const old = &selection->picks[i];
        if (old->device == pick.device && old->parts == pick.parts && old->part == pick.part &&
            !(old->by_index && pick.by_index)) {
            old->by_index |= pick.by_index;
            return CLUTIL_OK;
        }
    }
    struct clu_pick *const picks = realloc(selection->picks, (selection->count + 1) * sizeof pick);
    if (!picks)
        return clu_fail_memory();
    picks[selection->count++] = pick;
    selection->picks = picks;
    return CLUTIL_OK;
}

static clutil_status add_parts(const struct selector *selector, const struct item *item,
                               size_t device)
{
    if (item->parts > 1 && item->parts > selector->inventory->devices[device].facts.compute_units)
        return refuse(selector, CLUTIL_ERROR_NO_DEVICE, item->text,
                      "asks for more parts than the device has compute units");
    clutil_status status = CLUTIL_OK;
    for (size_t part = 0; part < item->parts && status == CLUTIL_OK; part++)
        if (item->part == EVERY_PART || item->part == part)
            status = add(selector->selection,
                         (struct clu_pick){device, part, item->parts, item->is_index});
    return status;
}

static clutil_status include(const struct selector *selector, const struct item *item)
{
    bool matched = false;
    for (size_t device = 0; device < selector->inventory->count; device++) {
        if (!selects(item, selector->inventory, device))
            continue;
        matched = true;
        const clutil_status status = add_parts(selector, item, device);
        if (status != CLUTIL_OK)
            return status;
    }
    return matched ? CLUTIL_OK
                   : refuse(selector, CLUTIL_ERROR_NO_DEVICE, item->text, "matches no device");
}

static clutil_status exclude(const struct selector *selector, const struct item *item)
{
    struct clu_selection *const selection = selector->selection;
    size_t kept = 0;
    for (size_t i = 0; i < selection->count; i++)
        if (!matches(item, selector->inventory, selection->picks[i].device))
            selection->picks[kept++] = selection->picks[i];
    selection->count = kept;
    return kept > 0 ? CLUTIL_OK
                    : refuse(selector, CLUTIL_ERROR_NO_DEVICE, item->text, "leaves no device");
}

/* Applies either the items that add devices, or those that leave them out. */
static clutil_status apply(const struct selector *selector, const char *items, bool leaving_out)
{
    clutil_status status = CLUTIL_OK;
    struct clu_text list = clu_text_of(items);
    do {
        struct item item;
        const char *const fault = parse_item(clu_text_take_item(&list, ','), &item);
        if (fault)
            status = refuse(selector, CLUTIL_ERROR_SETTING, item.text, fault);
        else if (item.leaves_out == leaving_out)
            status = leaving_out ? exclude(selector, &item) : include(selector, &item);
    } while (status == CLUTIL_OK && list.length > 0);
    return status;
}

static clutil_status discard(struct clu_selection *selection)
{
    free(selection->picks);
    *selection = (struct clu_selection){0};
    return clutil_last_status();
}

clutil_status clu_select(struct clu_selection *selection, const struct clu_inventory *inventory,
                         const char *list, const char *origin)
{
    *selection = (struct clu_selection){.ranks = 1};
    const struct selector selector = {inventory, list, origin, selection};
    if (apply(&selector, list, false) ||
        (selection->count == 0 && apply(&selector, "all", false)) || apply(&selector, list, true))
        return discard(selection);
    return CLUTIL_OK;
}

/* The default is all the devices of the highest tier that has any. */
enum tier { NEVER, CPU, INTEGRATED, BEST };

static enum tier tier_of(const struct clu_inventory *inventory, size_t index, struct clu_rank rank)
{
    const struct clu_hardware *const device = &inventory->devices[index];
    if (device->quirks.never_default || clu_inventory_preferred(inventory, index) != index)
        return NEVER;
    if (device->facts.kind == CLUTIL_DEVICE_CPU)
        return CPU;
    /* A rank that got only the integrated GPU would hold up all the others. */
    return device->facts.shares_host_memory && rank.count != 1 ? INTEGRATED : BEST;
}

clutil_status clu_select_default(struct clu_selection *selection,
                                 const struct clu_inventory *inventory, struct clu_rank rank)
{
    *selection = (struct clu_selection){0};
    enum tier highest = CPU;
    for (size_t i = 0; i < inventory->count; i++)
        if (tier_of(inventory, i, rank) > highest)
            highest = tier_of(inventory, i, rank);
    for (size_t i = 0; i < inventory->count; i++)
        if (tier_of(inventory, i, rank) == highest &&
            add(selection, (struct clu_pick){.device = i, .parts = 1}) != CLUTIL_OK)
            return discard(selection);
    if (selection->count == 0)
        return clutil_fail(CLUTIL_ERROR_NO_DEVICE,
                           "the only device is an emulator, %s: set CLUTIL_DEVICES=all to use it",
                           inventory->devices[0].facts.name);

    const struct clu_share share = clu_rank_share(rank, selection->count);
    for (size_t i = 0; i < share.count; i++)
        selection->picks[i] = selection->picks[share.first + i];
    selection->count = share.count;
    selection->ranks = share.ranks;
    return CLUTIL_OK;
}
