#include "memory/image.h"

#include "base/error.h"
#include "memory/migration.h"
#include "submission/image-copy.h"

#include <stdlib.h>

clutil_buffer *clu_image_buffer_create(clutil_context *context, clutil_image_facts facts)
{
    if (!context)
        return clu_refuse_handle("context", "buffer");
    struct clu_image *const image =
        clu_image_create(facts, context->hardware, context->device_count);
    clutil_buffer *const buffer =
        image ? clutil_buffer_create(context, facts.width * facts.height * facts.depth *
                                                  image->facts.pixel_size)
              : clutil_null_handle("buffer");
    if (buffer)
        buffer->storage->image = image;
    else
        free(image);
    return buffer;
}

clutil_buffer *clutil_image_create_2d(clutil_context *context, clutil_pixel_format format,
                                      size_t width, size_t height)
{
    return clu_image_buffer_create(context,
                                   (clutil_image_facts){format, 2, width, height, .depth = 1});
}

clutil_buffer *clutil_image_create_3d(clutil_context *context, clutil_pixel_format format,
                                      size_t width, size_t height, size_t depth)
{
    return clu_image_buffer_create(context,
                                   (clutil_image_facts){format, 3, width, height, .depth = depth});
}

const clutil_image_facts *clutil_image_describe(const clutil_buffer *image)
{
    return image && image->storage->image && clu_buffer_is_whole(image)
               ? &image->storage->image->facts
               : NULL;
}

/* ---- Migration ---- */

/* On the device if it has one, or else the host's. NULL on failure. */
static struct clu_replica *pixels_for(const struct clu_replica *image)
{
    const clutil_region first = clu_row(0, 1);
    CLU_EACH_REPLICA (other, image->storage, &first)
        if (other->device == image->device && !other->block->is_image &&
            other->extent.end == image->extent.end)
            return other;
    return clu_replica_on_host(image->storage);
}

/* Without a source, it writes zeros. */
static clutil_status copy_image(struct clu_batch *batch, struct clu_replica *from,
                                struct clu_replica *to)
{
    const clutil_image_facts *const facts = &to->storage->image->facts;
    const clutil_region all = clu_extent_of(to);
    struct clu_command *const command =
        from ? clu_image_copy_create(facts, to->block->is_image ? CLU_TO : CLU_FROM,
                                     from->device && to->device)
             : clu_image_zero_create(facts);
    if (!command)
        return clutil_last_status();
    command->device = from && from->device ? &from->device->state : &to->device->state;
    command->bytes_migrated = from && !from->device ? command->bytes : 0;
    struct clu_use *const target = &command->uses[from ? CLU_TO : 0];
    target->writes = true;
    clutil_status status = clu_bind_buffer(target, to, NULL, all);
    if (from && status == CLUTIL_OK) {
        command->uses[CLU_FROM].reads = true;
        status = clu_bind_buffer(&command->uses[CLU_FROM], from, NULL, all);
    }
    return clu_commit_migration(batch, command, status, to, &all);
}

clutil_status clu_save_image(struct clu_batch *batch, struct clu_storage *storage)
{
    const clutil_region all = clu_row(0, storage->whole.size);
    struct clu_replica *written = NULL;
    if (!storage->image)
        return CLUTIL_OK;
    CLU_EACH_REPLICA (replica, storage, &all) {
        if (!clu_set_covers(&replica->valid, &all))
            continue;
        if (!replica->block->is_image)
            return CLUTIL_OK;
        written = replica;
    }
    if (!written)
        return CLUTIL_OK;
    struct clu_replica *const pixels = pixels_for(written);
    return pixels ? copy_image(batch, written, pixels) : clutil_last_status();
}

clutil_status clu_bring_image(struct clu_batch *batch, struct clu_replica *to)
{
    const clutil_region all = clu_extent_of(to);
    bool is_blank = true;
    CLU_EACH_REPLICA (replica, to->storage, &all)
        is_blank = is_blank && !clu_set_meets(&replica->valid, &all);
    if (is_blank)
        return copy_image(batch, NULL, to);
    struct clu_replica *const pixels = pixels_for(to);
    return !pixels || clu_bring(batch, pixels, NULL, &all) ? clutil_last_status()
                                                           : copy_image(batch, pixels, to);
}
