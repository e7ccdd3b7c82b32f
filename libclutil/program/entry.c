#include "program/entry.h"

#include <stdlib.h>
#include <string.h>

enum { DIGEST = sizeof(struct clu_digest), HEADER = 2 * DIGEST };

static void put_number(struct clu_bytes *entry, size_t number)
{
    clu_bytes_add(entry, &number, sizeof number);
}

static void put_string(struct clu_bytes *entry, const char *string)
{
    put_number(entry, strlen(string));
    clu_bytes_add(entry, string, strlen(string));
}

static void put_signature(struct clu_bytes *entry, const struct clu_signature *signature)
{
    put_string(entry, signature->name);
    put_number(entry, signature->parameter_count);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const struct clu_parameter *const parameter = &signature->parameters[i];
        put_string(entry, parameter->name);
        put_string(entry, parameter->type_name);
        put_number(entry, parameter->kind);
        put_number(entry, parameter->image_dimensions);
        put_number(entry, parameter->write_only);
        put_number(entry, parameter->read_only);
        put_number(entry, parameter->constant);
        put_number(entry, parameter->type.number);
        put_number(entry, parameter->type.lanes);
        put_number(entry, parameter->type.size);
    }
}

void clu_entry_pack(struct clu_bytes *entry, const struct clu_digest *key,
                    const struct clu_build *build, const struct clu_bytes *binary)
{
    clu_bytes_add(entry, &(struct clu_digest){0}, DIGEST);
    clu_bytes_add(entry, key, DIGEST);
    put_number(entry, build->kernel_count);
    for (size_t i = 0; i < build->kernel_count; i++)
        put_signature(entry, &build->kernels[i]);
    clu_bytes_add(entry, binary->data, binary->size);
    if (entry->failed)
        return;
    const struct clu_digest checksum = clu_sha256(entry->data + DIGEST, entry->size - DIGEST);
    memcpy(entry->data, &checksum, DIGEST);
}

/* After a failure, every number reads as 0. */
struct reader {
    const char *at;
    size_t left;
    bool failed;
};

static void take(struct reader *reader, void *to, size_t size)
{
    if (reader->failed || !to || size > reader->left) {
        reader->failed = true;
        return;
    }
    memcpy(to, reader->at, size);
    reader->at += size;
    reader->left -= size;
}

static size_t take_number(struct reader *reader)
{
    size_t number = 0;
    take(reader, &number, sizeof number);
    return number;
}

/* Reads a count, and returns zeroed room for that many items and one more. */
static void *take_room(struct reader *reader, size_t item_size, size_t *count)
{
    const size_t wanted = take_number(reader);
    void *const room = wanted <= reader->left ? calloc(wanted + 1, item_size) : NULL;
    reader->failed |= !room;
    *count = room ? wanted : 0;
    return room;
}

static char *take_string(struct reader *reader)
{
    size_t length = 0;
    char *const string = take_room(reader, 1, &length);
    take(reader, string, length);
    return string;
}

static void take_signature(struct reader *reader, struct clu_signature *signature)
{
    signature->name = take_string(reader);
    signature->parameters =
        take_room(reader, sizeof *signature->parameters, &signature->parameter_count);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        struct clu_parameter *const parameter = &signature->parameters[i];
        parameter->name = take_string(reader);
        parameter->type_name = take_string(reader);
        parameter->kind = (enum clu_parameter_kind)take_number(reader);
        parameter->image_dimensions = (unsigned)take_number(reader);
        parameter->write_only = take_number(reader) != 0;
        parameter->read_only = take_number(reader) != 0;
        parameter->constant = take_number(reader) != 0;
        parameter->type.number = (enum clu_number_kind)take_number(reader);
        parameter->type.lanes = take_number(reader);
        parameter->type.size = take_number(reader);
    }
}

bool clu_entry_unpack(const struct clu_bytes *entry, const struct clu_digest *key,
                      struct clu_build *build, struct clu_bytes *binary)
{
    if (entry->size < HEADER)
        return false;
    const struct clu_digest checksum = clu_sha256(entry->data + DIGEST, entry->size - DIGEST);
    if (memcmp(entry->data, checksum.hex, DIGEST) != 0 ||
        memcmp(entry->data + DIGEST, key->hex, DIGEST) != 0)
        return false;
    struct reader reader = {.at = entry->data + HEADER, .left = entry->size - HEADER};
    build->kernels = take_room(&reader, sizeof *build->kernels, &build->kernel_count);
    for (size_t i = 0; i < build->kernel_count; i++)
        take_signature(&reader, &build->kernels[i]);
    clu_bytes_add(binary, reader.at, reader.left);
    return !reader.failed && !binary->failed;
}
