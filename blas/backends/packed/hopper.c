#include "backends/packed/hopper.h"

#include <clutil.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char target[] = ".target sm_90";
static const char mark[] = "//sm_90a";

void *clb_enable_sm_90a(const void *binary, size_t *size, void *user)
{
    (void)user;
    const char *const found = memmem(binary, *size, target, strlen(target));
    if (!found || !memmem(binary, *size, mark, strlen(mark))) {
        clutil_fail(CLUTIL_ERROR_UNSUPPORTED,
                    "the driver's binary is not PTX for sm_90 with its comments kept");
        return NULL;
    }
    char *const text = calloc(*size + 2, 1);
    if (!text) {
        clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for a program's PTX");
        return NULL;
    }

    const char *const rest = found + strlen(target);
    const int head = (int)(rest - (const char *)binary), tail = (int)*size - head;
    const bool has_suffix = tail > 0 && *rest == 'a';
    snprintf(text, *size + 2, "%.*s%s%.*s", head, (const char *)binary, has_suffix ? "" : "a", tail,
             rest);
    *size += !has_suffix;
    for (char *at = text; (at = strstr(at, mark));)
        memset(at, ' ', strlen(mark));
    return text;
}
