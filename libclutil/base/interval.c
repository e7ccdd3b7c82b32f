/* A treap, whose priorities are hashes of the nodes' addresses. */
#include "base/interval.h"

#include "base/numbers.h"

#include <stdbool.h>

static uint64_t priority(const struct clu_interval *node)
{
    uint64_t bits = (uintptr_t)node * CLU_HASH_SPREAD;
    bits ^= bits >> 32;
    return bits * UINT64_C(0xd6e8feb86659fd93);
}

static bool precedes(const struct clu_interval *a, const struct clu_interval *b)
{
    return a->begin != b->begin ? a->begin < b->begin : (uintptr_t)a < (uintptr_t)b;
}

static struct clu_interval *refresh(struct clu_interval *node)
{
    node->reach = node->end;
    if (node->left && node->left->reach > node->reach)
        node->reach = node->left->reach;
    if (node->right && node->right->reach > node->reach)
        node->reach = node->right->reach;
    return node;
}

static void split(struct clu_interval *node, const struct clu_interval *pivot,
                  struct clu_interval **before, struct clu_interval **after)
{
    if (!node) {
        *before = *after = NULL;
    } else if (precedes(node, pivot)) {
        split(node->right, pivot, &node->right, after);
        *before = refresh(node);
    } else {
        split(node->left, pivot, before, &node->left);
        *after = refresh(node);
    }
}

static struct clu_interval *join(struct clu_interval *before, struct clu_interval *after)
{
    if (!before || !after)
        return before ? before : after;
    if (priority(before) > priority(after)) {
        before->right = join(before->right, after);
        return refresh(before);
    }
    after->left = join(before, after->left);
    return refresh(after);
}

static struct clu_interval *with(struct clu_interval *node, struct clu_interval *added)
{
    if (!node || priority(added) > priority(node)) {
        split(node, added, &added->left, &added->right);
        return refresh(added);
    }
    struct clu_interval **const side = precedes(added, node) ? &node->left : &node->right;
    *side = with(*side, added);
    return refresh(node);
}

static struct clu_interval *without(struct clu_interval *node, const struct clu_interval *removed)
{
    if (node == removed)
        return join(node->left, node->right);
    struct clu_interval **const side = precedes(removed, node) ? &node->left : &node->right;
    *side = without(*side, removed);
    return refresh(node);
}

static struct clu_interval *next_in(struct clu_interval *node, const struct clu_interval *after,
                                    size_t begin, size_t end)
{
    for (; node && node->reach > begin; node = node->right) {
        if (after && !precedes(after, node))
            continue;
        struct clu_interval *const earlier = next_in(node->left, after, begin, end);
        if (earlier || node->begin >= end)
            return earlier;
        if (node->end > begin)
            return node;
    }
    return NULL;
}

void clu_tree_insert(struct clu_tree *tree, struct clu_interval *interval)
{
    tree->root = with(tree->root, interval);
}

void clu_tree_remove(struct clu_tree *tree, struct clu_interval *interval)
{
    tree->root = without(tree->root, interval);
}

struct clu_interval *clu_tree_next(const struct clu_tree *tree, const struct clu_interval *after,
                                   size_t begin, size_t end)
{
    return next_in(tree->root, after, begin, end);
}
