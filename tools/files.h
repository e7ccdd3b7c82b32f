/* What gemm and solve share: two .npy files that make a third. A function that fails has printed
 * why. */
#ifndef TOOLS_FILES_H
#define TOOLS_FILES_H

#include "command.h"
#include "mapping.h"
#include "npy.h"

struct operand {
    struct mapping file, copy;
    struct npy_array array; /* a vector is a column */
};

struct files {
    struct operand a, b;
    struct mapping output;
    const char *output_path;
    clutil_type type; /* of the output */
};

struct file_operation {
    /* Refuses shapes that do not fit, and may change the type. */
    int (*check)(struct files *files);
    int (*compute)(clutil_context *context, struct files *files);
    void (*comment)(const struct files *files); /* on a success; may be NULL */
};

/* Reads the two operands, and publishes the output if all went well. Returns the exit status. */
int run_on_files(const struct arguments *arguments, const struct file_operation *operation);

/* Returns the output's elements, which are zeros, or NULL. */
void *create_output(struct files *files, size_t rank, const size_t *shape, bool fortran_order);

/* Returns a copy of the elements in the output's type and the file's order, or NULL. */
void *copy_elements(const struct files *files, struct operand *operand);
/* The same, but from the file itself if that will do. */
const void *read_elements(const struct files *files, struct operand *operand);
/* Once either has succeeded. */
const void *elements_of(const struct operand *operand);

/* "a.npy with shape (3, 4)", as a format and its arguments. */
#define SHAPED "%s with shape %s"
#define SHAPE_OF(operand)                                                                          \
    (operand)->file.path, npy_shape_text((operand)->array.rank, (operand)->array.shape).text

#endif
