/* What identifies a physical card, which several platforms may list. */
#ifndef CLU_CARD_H
#define CLU_CARD_H

#include <stdbool.h>
#include <stdint.h>

struct clu_card {
    unsigned char uuid[16]; /* zeros if the driver does not say */
    bool has_address;
    bool has_domain; /* AMD's own query leaves it out */
    struct clu_pci_address {
        uint32_t domain, bus, device, function;
    } address;
};

struct clu_inquiry;

struct clu_card clu_card_ask(struct clu_inquiry *inquiry, const char *extensions);
bool clu_card_is(const struct clu_card *a, const struct clu_card *b);

#endif
