/* What a kernel takes, with typedefs resolved. */
#ifndef CLU_SIGNATURE_H
#define CLU_SIGNATURE_H

#include <clutil.h>

enum clu_parameter_kind {
    CLU_PARAMETER_BUFFER, /* a global or constant pointer, or an image */
    CLU_PARAMETER_LOCAL,
    CLU_PARAMETER_VALUE,
    CLU_PARAMETER_OPAQUE, /* a pipe, say, which only a foreign command can pass */
    CLU_PARAMETER_SAMPLER,
};

enum clu_number_kind {
    CLU_NOT_A_NUMBER, /* a struct, a union or void */
    CLU_SIGNED,
    CLU_UNSIGNED,
    CLU_REAL,
};

/* A value's type, or what a pointer points to. */
struct clu_type {
    enum clu_number_kind number; /* of each lane */
    size_t lanes;                /* 1 unless it is a vector; a 3-vector takes the room of 4 */
    size_t size;                 /* of the whole; 0 if unknown */
};

struct clu_parameter {
    char *name;
    char *type_name; /* as the source spells it: "real*" */
    enum clu_parameter_kind kind;
    unsigned image_dimensions; /* 0 unless it is an image */
    bool write_only;           /* an image that is */
    bool read_only;            /* the same; or it points to const, or to constant memory */
    bool constant;             /* points to constant memory */
    struct clu_type type;
};

struct clu_signature {
    char *name;
    struct clu_parameter *parameters;
    size_t parameter_count;
};

#endif
