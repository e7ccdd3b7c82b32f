#include "program/bytes.h"

#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_room(struct clu_bytes *bytes, size_t more)
{
    if (bytes->failed || more < bytes->room - bytes->size)
        return !bytes->failed;
    const size_t room = 2 * (bytes->size + more + 1);
    char *const data = realloc(bytes->data, room);
    bytes->failed = !data;
    if (!data)
        return false;
    bytes->data = data;
    bytes->room = room;
    return true;
}

void clu_bytes_add(struct clu_bytes *bytes, const void *data, size_t size)
{
    if (!make_room(bytes, size))
        return;
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    bytes->data[bytes->size] = '\0';
}

void clu_bytes_print(struct clu_bytes *bytes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const piece = clu_vformat(format, arguments);
    va_end(arguments);
    if (piece)
        clu_bytes_add(bytes, piece, strlen(piece));
    else
        bytes->failed = true;
    free(piece);
}

int clu_bytes_read(struct clu_bytes *bytes, int file)
{
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return errno;
    if (!S_ISREG(facts.st_mode))
        return S_ISDIR(facts.st_mode) ? EISDIR : EINVAL;
    for (;;) {
        char block[8192];
        const ssize_t count = read(file, block, sizeof block);
        if (count < 0 && errno != EINTR)
            return errno;
        clu_bytes_add(bytes, block, count < 0 ? 0 : (size_t)count);
        if (bytes->failed || count == 0)
            return bytes->failed ? ENOMEM : 0;
    }
}

void clu_bytes_tidy(struct clu_bytes *bytes)
{
    static const char mark[] = "\xEF\xBB\xBF";
    if (!bytes->data)
        return;
    char *const data = bytes->data;
    size_t kept = 0;
    for (size_t i = strncmp(data, mark, strlen(mark)) ? 0 : strlen(mark); i < bytes->size; i++) {
        if (data[i] != '\r')
            data[kept++] = data[i];
        else if (data[i + 1] != '\n')
            data[kept++] = '\n';
    }
    data[kept] = '\0';
    bytes->size = kept;
    if (kept == 0 || data[kept - 1] != '\n')
        clu_bytes_add(bytes, "\n", 1);
}

clutil_status clu_bytes_check(const struct clu_bytes *bytes)
{
    return bytes->failed ? clu_fail_memory() : CLUTIL_OK;
}

void clu_bytes_free(struct clu_bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct clu_bytes){0};
}
