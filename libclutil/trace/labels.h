/* Each distinct label once, in a fixed space. All zeros is an empty table. */
#ifndef CLU_LABELS_H
#define CLU_LABELS_H

#include <stddef.h>
#include <stdint.h>

enum {
    CLU_LONGEST_LABEL = 255, /* in bytes; longer ones are cut */
    CLU_MAX_LABELS = 1 << 14,
};

/* An offset into `text`. 0 is the empty label. */
typedef uint32_t clu_label;

struct clu_labels {
    size_t count;
    size_t last; /* the offset of the last byte in use */
    clu_label slots[2 * CLU_MAX_LABELS];
    char text[32 * CLU_MAX_LABELS];
};

/* Gives the empty label for NULL, and for a new one if the table is full. */
clu_label clu_labels_intern(struct clu_labels *labels, const char *text);

#endif
