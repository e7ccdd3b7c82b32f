/* The file is a header and then the rates, in the host's byte order. */
#include "device/model-file.h"

#include "base/numbers.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

struct header {
    char version[16];
    uint64_t checksum; /* of the rates */
};

static struct header header_for(const struct clu_rate *rates, size_t count)
{
    return (struct header){"clutil rates 1\n", clu_hash(0, rates, count * sizeof *rates)};
}

static bool name_file(char path[static PATH_MAX], const char *folder, const char *suffix)
{
    return folder && snprintf(path, PATH_MAX, "%s/rates%s", folder, suffix) < PATH_MAX;
}

size_t clu_rates_read(const char *folder, struct clu_rate *rates, size_t capacity)
{
    char path[PATH_MAX];
    const int file =
        name_file(path, folder, "") ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0)
        return 0;
    struct header header;
    const struct iovec parts[] = {{&header, sizeof header}, {rates, capacity * sizeof *rates}};
    const ssize_t size = readv(file, parts, 2);
    close(file);
    if (size < (ssize_t)sizeof header)
        return 0;
    const size_t count = ((size_t)size - sizeof header) / sizeof *rates;
    const struct header expected = header_for(rates, count);
    return memcmp(&header, &expected, sizeof header) == 0 ? count : 0;
}

void clu_rates_write(const char *folder, const struct clu_rate *rates, size_t count)
{
    char path[PATH_MAX], draft[PATH_MAX];
    const int file = name_file(path, folder, "") && name_file(draft, folder, ".XXXXXX")
                         ? mkostemp(draft, O_CLOEXEC)
                         : -1;
    if (file < 0)
        return;
    struct header header = header_for(rates, count);
    const struct iovec parts[] = {{&header, sizeof header}, {(void *)rates, count * sizeof *rates}};
    const bool whole = writev(file, parts, 2) == (ssize_t)(sizeof header + parts[1].iov_len);
    if (close(file) != 0 || !whole || rename(draft, path) != 0)
        unlink(draft);
}
