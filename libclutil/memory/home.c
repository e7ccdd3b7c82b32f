/* Buffers at home in the program's memory, or in its cl_mems. */
#include "base/error.h"
#include "memory/replica.h"
#include "memory/write-back.h"

#include <stdlib.h>

/* Takes the block, which may be NULL. NULL on failure, which frees the storage. */
static clutil_buffer *add_home(struct clu_storage *storage, clutil_device *device,
                               struct clu_block *block)
{
    const clutil_region all = clu_row(0, storage->whole.size);
    struct clu_journal journal = {0};
    struct clu_replica *const home = storage->home = clu_replica_add(storage, device, all, block);
    if (home && clu_journal_end(&journal, clu_set_add(&home->valid, &all, NULL, &journal))) {
        block->home_of = storage;
        return clu_hand_out(&storage->whole);
    }
    if (home)
        clu_replica_drop(home);
    free(storage);
    clu_fail_memory();
    return NULL;
}

static clutil_status check_cl_mem(const clutil_device *device, cl_mem mem, size_t *size)
{
    cl_context context = NULL;
    cl_mem_object_type type = 0;
    cl_mem parent = NULL;
    cl_mem_flags flags = 0;
    cl_int code = clGetMemObjectInfo(mem, CL_MEM_SIZE, sizeof *size, size, NULL);
    code =
        code ? code : clGetMemObjectInfo(mem, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    code = code ? code : clGetMemObjectInfo(mem, CL_MEM_TYPE, sizeof type, &type, NULL);
    code =
        code ? code
             : clGetMemObjectInfo(mem, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
    code = code ? code : clGetMemObjectInfo(mem, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (code != CL_SUCCESS)
        return clutil_fail_cl(code, "clGetMemObjectInfo");
    if (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY))
        return clutil_fail(CLUTIL_ERROR_UNSUPPORTED,
                           "the cl_mem has a CL_MEM_HOST_ flag, so its bytes could not pass "
                           "through the host");
    const char *const fault = context != device->hardware->context
                                  ? "is not of the device's cl_context: see clutil_open_cl"
                              : type != CL_MEM_OBJECT_BUFFER ? "is not a buffer object"
                              : parent ? "is a sub-buffer: wrap its parent, and take a view"
                                       : NULL;
    return fault ? clutil_fail(CLUTIL_ERROR_ARGUMENT, "the cl_mem %s", fault) : CLUTIL_OK;
}

/* Two storages with one home would each keep stale copies, so a second buffer is a view. */
static clutil_buffer *wrap(clutil_device *device, cl_mem mem, size_t size)
{
    clutil_context *const context = device->context;
    const struct clu_block *known = clu_block_wrapping(&context->wrapped, mem);
    if (known && known->home_of && clu_awaits_only_write_back(known->home_of, 0)) {
        if (clu_write_back(&known->home_of->whole) != CLUTIL_OK)
            return NULL;
        known = clu_block_wrapping(&context->wrapped, mem);
    }
    if (known && known->home_of) {
        clutil_buffer *const view = clu_view_create(&known->home_of->whole, 0, size);
        return view ? clu_hand_out(view) : NULL;
    }
    struct clu_storage *const storage = clu_storage_create(context, size);
    return storage ? add_home(storage, device, clu_block_wrap(&context->wrapped, mem, size)) : NULL;
}

clutil_buffer *clutil_buffer_from_cl_mem(clutil_device *device, cl_mem mem)
{
    if (!device || !mem)
        return clu_refuse_handle(device ? "cl_mem" : "device", "buffer");
    size_t size = 0;
    if (check_cl_mem(device, mem, &size) != CLUTIL_OK)
        return clutil_null_handle("buffer");
    clu_lock(&device->context->engine);
    clutil_buffer *const buffer = wrap(device, mem, size);
    clu_unlock(&device->context->engine);
    return clu_handle_outcome(buffer, "buffer");
}

clutil_buffer *clutil_buffer_from_host_rect(clutil_context *context, void *host, size_t width,
                                            size_t pitch, size_t rows)
{
    if (!context || !host)
        return clu_refuse_handle(context ? "host pointer" : "context", "buffer");
    clutil_region region = {0, width, pitch, rows};
    if (clu_region_check(&region, SIZE_MAX / 2, "the host's memory") != CLUTIL_OK)
        return clutil_null_handle("buffer");
    region = clu_region_tidy(region);
    if (region.width == 0)
        return clutil_buffer_create(context, 0);
    struct clu_storage *const storage = clu_storage_create(context, clu_region_bytes(&region));
    if (!storage)
        return clutil_null_handle("buffer");
    storage->home_width = region.width;
    storage->home_pitch = region.pitch;
    clu_lock(&context->engine);
    clutil_buffer *const buffer = add_home(storage, NULL, clu_block_borrow(host));
    clu_unlock(&context->engine);
    return clu_handle_outcome(buffer, "buffer");
}

clutil_buffer *clutil_buffer_from_host(clutil_context *context, void *host, size_t bytes)
{
    return clutil_buffer_from_host_rect(context, host, bytes, bytes, 1);
}
