/* Intrusive, circular, doubly linked lists. */
#ifndef CLU_LIST_H
#define CLU_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define CLU_OWNER(pointer, type, member)                                                           \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* A list's head, or an item's place in one. */
struct clu_link {
    struct clu_link *next, *previous;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): `at` is a name being declared
#define CLU_EACH(at, list) for (struct clu_link *at = (list)->next; at != (list); at = at->next)

static inline void clu_list_init(struct clu_link *list)
{
    list->next = list->previous = list;
}

static inline bool clu_list_empty(const struct clu_link *list)
{
    return list->next == list;
}

static inline size_t clu_list_length(const struct clu_link *list)
{
    size_t length = 0;
    CLU_EACH (at, list)
        length++;
    return length;
}

static inline void clu_list_append(struct clu_link *list, struct clu_link *item)
{
    item->next = list;
    item->previous = list->previous;
    list->previous->next = item;
    list->previous = item;
}

/* Removing an item twice is harmless. */
static inline void clu_list_remove(struct clu_link *item)
{
    item->previous->next = item->next;
    item->next->previous = item->previous;
    clu_list_init(item);
}

/* Moves every item of `from` to the end of `list`. */
static inline void clu_list_splice(struct clu_link *list, struct clu_link *from)
{
    if (clu_list_empty(from))
        return;
    from->next->previous = list->previous;
    list->previous->next = from->next;
    from->previous->next = list;
    list->previous = from->previous;
    clu_list_init(from);
}

/* Takes the first item off, or returns NULL. */
static inline struct clu_link *clu_list_pop(struct clu_link *list)
{
    struct clu_link *const first = list->next;
    if (first == list)
        return NULL;
    list->next = first->next;
    first->next->previous = list;
    clu_list_init(first);
    return first;
}

#endif
