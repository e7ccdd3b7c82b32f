#include "trace/labels.h"

#include "base/numbers.h"

#include <string.h>

/* Never cuts through a UTF-8 character. */
static size_t kept_length(const char *text)
{
    size_t length = strnlen(text, CLU_LONGEST_LABEL);
    for (int i = 0; i < 3 && ((unsigned char)text[length] & 0xc0) == 0x80; i++)
        length--;
    return length;
}

/* The label's slot, or the free one where it belongs. At least half of the slots are free. */
static clu_label *find_slot(struct clu_labels *labels, const char *text, size_t length)
{
    size_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = (hash + (unsigned char)text[i]) * 40503;
    for (;; hash++) {
        clu_label *const slot = &labels->slots[hash % CLU_LENGTH(labels->slots)];
        const char *const known = &labels->text[*slot];
        if (*slot == 0 || (strncmp(known, text, length) == 0 && known[length] == '\0'))
            return slot;
    }
}

clu_label clu_labels_intern(struct clu_labels *labels, const char *text)
{
    if (!text || !*text)
        return 0;
    const size_t length = kept_length(text);
    clu_label *const slot = find_slot(labels, text, length);
    const size_t first = labels->last + 1;
    if (*slot == 0 && labels->count < CLU_MAX_LABELS && first + length < sizeof labels->text) {
        memcpy(&labels->text[first], text, length);
        labels->last = first + length;
        labels->count++;
        *slot = (clu_label)first;
    }
    return *slot;
}
