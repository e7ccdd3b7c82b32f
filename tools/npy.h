/* NumPy's .npy format, as bytes in memory. Nothing here touches a file. */
#ifndef TOOLS_NPY_H
#define TOOLS_NPY_H

#include <clutil.h>

enum {
    NPY_HEADER_LIMIT = 10000, /* NumPy's own */
    NPY_WRITTEN_HEADER = 128,
    NPY_CAUSE_SIZE = 200,
};

enum npy_kind { NPY_BOOL = 'b', NPY_INT = 'i', NPY_UINT = 'u', NPY_FLOAT = 'f', NPY_COMPLEX = 'c' };

struct npy_dtype {
    enum npy_kind kind;
    size_t size;  /* of an element, in bytes */
    bool swapped; /* not in this machine's byte order */
};

struct npy_array {
    struct npy_dtype dtype;
    bool fortran_order;
    size_t rank, shape[2]; /* a vector or a matrix */
    size_t count;          /* of elements */
    size_t offset;         /* of the first in the file */
};

/* Reads a whole file's bytes. True means that `count` elements lie inside them from `offset` on. */
bool npy_parse(const unsigned char *bytes, size_t size, struct npy_array *array,
               char cause[static NPY_CAUSE_SIZE]);

/* For an array of rank 0 to 2. */
void npy_write_header(char header[static NPY_WRITTEN_HEADER], clutil_type type, size_t rank,
                      const size_t *shape, bool fortran_order);

/* How NumPy prints them: "(3, 4)" and "int16". */
struct npy_text {
    char text[48];
};
struct npy_text npy_shape_text(size_t rank, const size_t *shape);
struct npy_text npy_dtype_text(struct npy_dtype dtype);

/* The dtype of a gemm type on this machine. */
struct npy_dtype npy_dtype_of(clutil_type type);

bool npy_is_integer(struct npy_dtype dtype); /* or boolean */

/* The gemm type that holds both. */
clutil_type npy_common_type(struct npy_dtype a, struct npy_dtype b);

/* Returns `count`, or the index of the first element that the type cannot hold exactly. */
size_t npy_convert(struct npy_dtype dtype, const unsigned char *from, size_t count,
                   clutil_type type, void *to);

#endif
