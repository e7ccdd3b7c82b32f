#include "device/card.h"

#include "base/text.h"
#include "device/ask.h"

#include <string.h>

/* Older copies of <CL/cl_ext.h> lack these. */
enum { UUID_KHR = 0x106a, PCI_BUS_INFO_KHR = 0x410f, TOPOLOGY_AMD = 0x4037 };

struct amd_topology {
    cl_uint type; /* 1 for PCIe */
    cl_uchar unused[17], bus, device, function;
};

struct clu_card clu_card_ask(struct clu_inquiry *inquiry, const char *extensions)
{
    struct clu_card card = {0};
    if (clu_text_has_word(extensions, "cl_khr_device_uuid"))
        clu_ask_if_known(inquiry, UUID_KHR, sizeof card.uuid, card.uuid);

    struct amd_topology amd = {0};
    if (clu_text_has_word(extensions, "cl_khr_pci_bus_info")) {
        card.has_address = card.has_domain =
            clu_ask_if_known(inquiry, PCI_BUS_INFO_KHR, sizeof card.address, &card.address);
    } else if (clu_text_has_word(extensions, "cl_amd_device_attribute_query")) {
        card.has_address =
            clu_ask_if_known(inquiry, TOPOLOGY_AMD, sizeof amd, &amd) && amd.type == 1;
        card.address = (struct clu_pci_address){0, amd.bus, amd.device, amd.function};
    }
    return card;
}

/* Two drivers may derive different UUIDs for one card, so either kind of match is enough. */
bool clu_card_is(const struct clu_card *a, const struct clu_card *b)
{
    static const struct clu_card unknown;
    if (memcmp(a->uuid, b->uuid, sizeof a->uuid) == 0 &&
        memcmp(a->uuid, unknown.uuid, sizeof a->uuid) != 0)
        return true;
    const struct clu_pci_address x = a->address, y = b->address;
    return a->has_address && b->has_address &&
           (x.domain == y.domain || !a->has_domain || !b->has_domain) && x.bus == y.bus &&
           x.device == y.device && x.function == y.function;
}
