/* An intrusive tree of intervals, which may overlap. Each operation takes logarithmic time. */
#ifndef CLU_INTERVAL_H
#define CLU_INTERVAL_H

#include <stddef.h>
#include <stdint.h>

struct clu_interval {
    size_t begin, end; /* fixed while it is in a tree */
    size_t reach;      /* the greatest end in this subtree */
    struct clu_interval *left, *right;
};

/* All zeros is empty. */
struct clu_tree {
    struct clu_interval *root;
};

void clu_tree_insert(struct clu_tree *tree, struct clu_interval *interval);
void clu_tree_remove(struct clu_tree *tree, struct clu_interval *interval);

/* In order of begin, the next interval that overlaps [begin, end). `after` is NULL for the first;
 * it may have been removed since it was returned. */
struct clu_interval *clu_tree_next(const struct clu_tree *tree, const struct clu_interval *after,
                                   size_t begin, size_t end);

// NOLINTBEGIN(bugprone-macro-parentheses): `at` is a name being declared
#define CLU_EACH_OVERLAP(at, tree, begin, end)                                                     \
    for (struct clu_interval *at = clu_tree_next(tree, NULL, begin, end); at;                      \
         at = clu_tree_next(tree, at, begin, end))
// NOLINTEND(bugprone-macro-parentheses)

#endif
