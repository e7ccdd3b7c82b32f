#include "files.h"

#include <stdio.h>

static int open_operand(struct operand *operand, const char *path)
{
    char cause[NPY_CAUSE_SIZE];
    if (mapping_open(&operand->file, path) != SUCCESS)
        return FAILURE;
    if (!npy_parse(operand->file.bytes, operand->file.size, &operand->array, cause))
        return fail("%s: %s", path, cause);
    return SUCCESS;
}

static bool has_type(const struct operand *operand, clutil_type type)
{
    const struct npy_dtype wanted = npy_dtype_of(type);
    return operand->array.dtype.kind == wanted.kind && operand->array.dtype.size == wanted.size;
}

const void *elements_of(const struct operand *operand)
{
    return operand->copy.bytes ? operand->copy.bytes : operand->file.bytes + operand->array.offset;
}

/* It lies on the output's disk, since it may not fit in memory either. */
void *copy_elements(const struct files *files, struct operand *operand)
{
    const size_t count = operand->array.count;
    const unsigned char *const from = elements_of(operand);
    if (mapping_scratch(&operand->copy, files->output_path, count * clutil_type_size(files->type)))
        return NULL;
    const size_t held =
        npy_convert(operand->array.dtype, from, count, files->type, operand->copy.bytes);
    if (held == count)
        return operand->copy.bytes;
    fail("%s: element %zu is an integer that %s cannot hold exactly", operand->file.path, held,
         type_label(files->type));
    return NULL;
}

const void *read_elements(const struct files *files, struct operand *operand)
{
    const struct npy_array *const array = &operand->array;
    const bool will_do = has_type(operand, files->type) && !array->dtype.swapped &&
                         array->offset % clutil_type_size(files->type) == 0;
    return array->count == 0 || will_do ? elements_of(operand) : copy_elements(files, operand);
}

void *create_output(struct files *files, size_t rank, const size_t *shape, bool fortran_order)
{
    size_t bytes;
    if (__builtin_mul_overflow(rank > 0 ? shape[0] : 1, rank > 1 ? shape[1] : 1, &bytes) ||
        __builtin_mul_overflow(bytes, clutil_type_size(files->type), &bytes) ||
        __builtin_add_overflow(bytes, NPY_WRITTEN_HEADER, &bytes)) {
        fail("%s: its shape %s would be too large", files->output_path,
             npy_shape_text(rank, shape).text);
        return NULL;
    }
    if (mapping_create(&files->output, files->output_path, bytes) != SUCCESS)
        return NULL;
    npy_write_header((char *)files->output.bytes, files->type, rank, shape, fortran_order);
    return files->output.bytes + NPY_WRITTEN_HEADER;
}

static void note_conversion(const struct operand *operand, clutil_type type)
{
    if (!has_type(operand, type))
        fprintf(stderr, "clutil: note: %s was converted from %s to %s\n", operand->file.path,
                npy_dtype_text(operand->array.dtype).text, type_label(type));
}

static int run(struct files *files, const struct arguments *arguments,
               const struct file_operation *operation)
{
    if (open_operand(&files->a, arguments->operands[0]) ||
        open_operand(&files->b, arguments->operands[1]))
        return FAILURE;
    files->type = npy_common_type(files->a.array.dtype, files->b.array.dtype);
    if (operation->check(files))
        return FAILURE;

    clutil_context *const context = clutil_open(arguments->devices);
    if (!context)
        return fail_in_library();
    if (close_context(context, operation->compute(context, files)) ||
        mapping_publish(&files->output))
        return FAILURE;
    note_conversion(&files->a, files->type);
    note_conversion(&files->b, files->type);
    if (operation->comment)
        operation->comment(files);
    return SUCCESS;
}

int run_on_files(const struct arguments *arguments, const struct file_operation *operation)
{
    struct files files = {.output_path = arguments->output};
    const int outcome = run(&files, arguments, operation);
    mapping_release(&files.output);
    mapping_release(&files.b.copy);
    mapping_release(&files.b.file);
    mapping_release(&files.a.copy);
    mapping_release(&files.a.file);
    return outcome;
}
