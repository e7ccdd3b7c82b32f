#include "program/wrapper.h"

#include <string.h>

static size_t carrier_of(size_t dimensions)
{
    return dimensions < 3 ? 2 : 0;
}

struct clu_wrapping clu_wrapping_for(const clutil_grid *whole)
{
    return (struct clu_wrapping){whole->dimensions, whole->offset[whole->dimensions - 1],
                                 whole->dimensions == 3 ? whole->offset[0] : 0};
}

clutil_grid clu_piece_grid(const clutil_grid *whole, size_t begin, size_t end)
{
    const size_t axis = whole->dimensions - 1;
    clutil_grid piece = *whole;
    piece.dimensions = 3;
    piece.offset[axis] = begin;
    piece.size[axis] = end - begin;
    piece.offset[carrier_of(whole->dimensions)] = whole->size[axis];
    return piece;
}

/* The source's own options may define any plain name, so every name here has a prefix. */
void clu_print_work_item_functions(struct clu_bytes *text, const struct clu_wrapping *wrapping)
{
    static const char *const functions[][2] = {
        {"global_offset", "CLUTIL_D_ == CLUTIL_AXIS_ ? CLUTIL_ORIGIN_ : CLUTIL_D_ == "
                          "CLUTIL_CARRIER_ ? CLUTIL_CARRIER_ORIGIN_"
                          " : get_global_offset(CLUTIL_D_)"},
        {"global_id", "CLUTIL_D_ == CLUTIL_CARRIER_ ? get_global_id(CLUTIL_D_) - "
                      "get_global_offset(CLUTIL_D_) + CLUTIL_CARRIER_ORIGIN_"
                      " : get_global_id(CLUTIL_D_)"},
        {"global_size", "CLUTIL_D_ == CLUTIL_AXIS_ ? get_global_offset(CLUTIL_CARRIER_) : "
                        "get_global_size(CLUTIL_D_)"},
        {"num_groups", "CLUTIL_D_ == CLUTIL_AXIS_ ? get_global_offset(CLUTIL_CARRIER_) / "
                       "get_local_size(CLUTIL_D_) : get_num_groups(CLUTIL_D_)"},
        {"group_id", "get_group_id(CLUTIL_D_) + (CLUTIL_D_ == CLUTIL_AXIS_ ? "
                     "(get_global_offset(CLUTIL_D_) - CLUTIL_ORIGIN_)"
                     " / get_local_size(CLUTIL_D_) : 0)"},
    };
    enum { COUNT = sizeof functions / sizeof *functions };
    if (wrapping->dimensions == 0)
        return;
    clu_bytes_print(text,
                    "#define CLUTIL_AXIS_ %zu\n#define CLUTIL_CARRIER_ %zu\n"
                    "#define CLUTIL_ORIGIN_ %zu\n#define CLUTIL_CARRIER_ORIGIN_ %zu\n",
                    wrapping->dimensions - 1, carrier_of(wrapping->dimensions), wrapping->origin,
                    wrapping->first_origin);
    for (size_t i = 0; i < COUNT; i++)
        clu_bytes_print(text,
                        "__typeof__(sizeof 0) clutil_%s_(unsigned CLUTIL_D_) { return %s; }\n",
                        functions[i][0], functions[i][1]);
    for (size_t i = 0; i < COUNT; i++)
        clu_bytes_print(text, "#undef get_%s\n#define get_%s clutil_%s_\n", functions[i][0],
                        functions[i][0], functions[i][0]);
    clu_bytes_print(text, "#undef get_work_dim\n#define get_work_dim() (CLUTIL_AXIS_ + 1u)\n"
                          "#undef get_global_linear_id\n#define get_global_linear_id() ("
                          "((get_global_id(2) - get_global_offset(2)) * get_global_size(1) + "
                          "get_global_id(1) - get_global_offset(1)) * get_global_size(0) + "
                          "get_global_id(0) - get_global_offset(0))\n");
}

static const char *space_of(const struct clu_parameter *parameter)
{
    return parameter->kind == CLU_PARAMETER_LOCAL ? "__local"
           : parameter->constant                  ? "__constant"
                                                  : "__global";
}

static const char *access_of(const struct clu_parameter *image)
{
    return image->read_only ? "__read_only" : image->write_only ? "__write_only" : "__read_write";
}

/* An unnamed type cannot be spelled. */
static bool can_wrap(const struct clu_signature *kernel)
{
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct clu_parameter *const parameter = &kernel->parameters[i];
        if (parameter->kind == CLU_PARAMETER_OPAQUE ||
            (parameter->kind == CLU_PARAMETER_VALUE && strchr(parameter->type_name, '(')))
            return false;
    }
    return kernel->parameter_count > 0;
}

/* The definition's head becomes a declaration with a label, and then the head again. */
void clu_print_renaming(struct clu_bytes *text, const struct clu_signature *kernel)
{
    const char *const name = kernel->name;
    if (can_wrap(kernel))
        clu_bytes_print(text,
                        "#define %s(...) %s(__VA_ARGS__) __asm__(\"" CLU_WRAPPER_PREFIX
                        "%s" CLU_RENAMED_SUFFIX "\"); __kernel void %s(__VA_ARGS__)\n",
                        name, name, name, name);
}

/* The compiler reports names as they were after the source's macros, which must not apply twice. */
static void print_undefinitions(struct clu_bytes *text, const struct clu_signature *kernel)
{
    clu_bytes_print(text, "\n#undef char\n#undef long\n#undef const\n#undef %s\n", kernel->name);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const char *const type = kernel->parameters[i].type_name, *const space = strrchr(type, ' ');
        if (kernel->parameters[i].kind == CLU_PARAMETER_VALUE)
            clu_bytes_print(text, "#undef %s\n", space ? space + 1 : type);
    }
}

void clu_print_wrapper(struct clu_bytes *text, const struct clu_signature *kernel)
{
    if (!can_wrap(kernel))
        return;
    const struct clu_parameter *const first = kernel->parameters;
    const struct clu_parameter *const end = first + kernel->parameter_count;
    print_undefinitions(text, kernel);
    clu_bytes_print(text, "__kernel void " CLU_WRAPPER_PREFIX "%s(", kernel->name);
    for (const struct clu_parameter *at = first; at < end; at++) {
        clu_bytes_print(text, "%s", at > first ? ", " : "");
        if (at->image_dimensions)
            clu_bytes_print(text, "%s %s %s_clutil_", access_of(at), at->type_name, at->name);
        else if (at->kind == CLU_PARAMETER_VALUE || at->kind == CLU_PARAMETER_SAMPLER)
            clu_bytes_print(text, "%s %s_clutil_", at->type_name, at->name);
        else
            clu_bytes_print(text, "%s %svoid *%s_clutil_", space_of(at),
                            at->read_only ? "const " : "", at->name);
    }
    for (const struct clu_parameter *at = first; at < end; at++)
        if (at->kind == CLU_PARAMETER_BUFFER)
            clu_bytes_print(text, ", long %s_clutil_shift_", at->name);

    clu_bytes_print(text, ")\n{\n    %s(", kernel->name);
    for (const struct clu_parameter *at = first; at < end; at++) {
        clu_bytes_print(text, "%s", at > first ? ", " : "");
        if (at->kind == CLU_PARAMETER_BUFFER && !at->image_dimensions)
            clu_bytes_print(text, "(%s void *)((%s char *)%s_clutil_ + %s_clutil_shift_)",
                            space_of(at), space_of(at), at->name, at->name);
        else
            clu_bytes_print(text, "%s_clutil_", at->name);
    }
    clu_bytes_print(text, ");\n}\n");
}
