#include "submission/image-copy.h"

struct image_copy {
    size_t extent[3];
    enum clu_side image_side;
};

static const size_t origin[3];

static clutil_status enqueue_copy(struct clu_command *command, cl_command_queue queue,
                                  struct clu_waits waits)
{
    const struct image_copy *const copy = command->payload;
    const struct clu_use *const from = &command->uses[CLU_FROM], *const to = &command->uses[CLU_TO];
    cl_event *const event = clu_next_event(command);
    cl_int code = CL_SUCCESS;
    if (!from->mem)
        code = clEnqueueWriteImage(queue, to->mem, CL_FALSE, origin, copy->extent, 0, 0, from->host,
                                   waits.count, waits.events, event);
    else if (!to->mem)
        code = clEnqueueReadImage(queue, from->mem, CL_FALSE, origin, copy->extent, 0, 0, to->host,
                                  waits.count, waits.events, event);
    else if (copy->image_side == CLU_TO)
        code = clEnqueueCopyBufferToImage(queue, from->mem, to->mem, 0, origin, copy->extent,
                                          waits.count, waits.events, event);
    else
        code = clEnqueueCopyImageToBuffer(queue, from->mem, to->mem, origin, copy->extent, 0,
                                          waits.count, waits.events, event);
    return clu_command_enqueued(command, code, "copying an image");
}

static clutil_status enqueue_zero(struct clu_command *command, cl_command_queue queue,
                                  struct clu_waits waits)
{
    static const cl_float4 black; /* the same bits as integers */
    const struct image_copy *const copy = command->payload;
    const cl_int code = clEnqueueFillImage(queue, command->uses->mem, &black, origin, copy->extent,
                                           waits.count, waits.events, clu_next_event(command));
    return clu_command_enqueued(command, code, "clEnqueueFillImage");
}

static struct clu_command *create(const struct clu_command_type *type, const char *label,
                                  size_t use_count, const clutil_image_facts *image,
                                  enum clu_side image_side)
{
    struct clu_command *const command =
        clu_command_create(type, label, use_count, sizeof(struct image_copy));
    if (!command)
        return NULL;
    command->bytes = image->width * image->height * image->depth * image->pixel_size;
    *(struct image_copy *)command->payload =
        (struct image_copy){{image->width, image->height, image->depth}, image_side};
    return command;
}

struct clu_command *clu_image_copy_create(const clutil_image_facts *image, enum clu_side image_side,
                                          bool pixels_on_device)
{
    static const struct clu_command_type
        on_device = {.activity = CLU_ACTIVITY_MEMORY, .enqueue = enqueue_copy},
        over_link[] = {[CLU_FROM] = {.activity = CLU_ACTIVITY_DOWNLOAD, .enqueue = enqueue_copy},
                       [CLU_TO] = {.activity = CLU_ACTIVITY_UPLOAD, .enqueue = enqueue_copy}};
    return create(pixels_on_device ? &on_device : &over_link[image_side],
                  image_side == CLU_TO ? "to image" : "from image", 2, image, image_side);
}

struct clu_command *clu_image_zero_create(const clutil_image_facts *image)
{
    static const struct clu_command_type type = {.activity = CLU_ACTIVITY_MEMORY,
                                                 .enqueue = enqueue_zero};
    return create(&type, "zero", 1, image, CLU_TO);
}
