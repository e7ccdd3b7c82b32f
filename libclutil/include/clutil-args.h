/* What clutil_launch is made of: tagged arguments, and the sugar that tags them in C and in C++.
 * Part of <clutil.h>. Names that end in an underscore are not for use.
 *
 * SPDX-License-Identifier: MIT */
#include "clutil.h"

#ifndef CLUTIL_ARGS_H
#define CLUTIL_ARGS_H

#ifdef __cplusplus
extern "C" {
#endif

typedef enum clutil_access_mode {
    CLUTIL_ACCESS_DEFAULT, /* read if a kernel's parameter is const, else read and written */
    CLUTIL_ACCESS_READ,
    CLUTIL_ACCESS_OVERWRITE,
    CLUTIL_ACCESS_READ_WRITE,
} clutil_access_mode;

/* What a command touches. CLUTIL_READ and its kin make these. */
typedef struct clutil_access {
    clutil_buffer *buffer;
    const void *host; /* in place of a buffer, for host calls */
    clutil_access_mode mode;
    bool partial; /* only `region` is touched */
    clutil_region region;
} clutil_access;

typedef enum clutil_arg_kind {
    CLUTIL_ARG_BUFFER,
    CLUTIL_ARG_SIGNED,
    CLUTIL_ARG_UNSIGNED,
    CLUTIL_ARG_REAL,
    CLUTIL_ARG_VALUE,
    CLUTIL_ARG_LOCAL,
    CLUTIL_ARG_POINTER, /* a host pointer: always refused, by name */
    /* For clutil_parallel_launch alone: */
    CLUTIL_ARG_ARRAY,
    CLUTIL_ARG_CHUNK_BEGIN,
    CLUTIL_ARG_CHUNK_COUNT,
    CLUTIL_ARG_SCALAR, /* a name in a graph */
    CLUTIL_ARG_NO_BUFFER,
    /* For a launch that may be split: */
    CLUTIL_ARG_ROWS,
    CLUTIL_ARG_GROUP_ROWS,
    CLUTIL_ARG_PERIODIC_ROWS,
    CLUTIL_ARG_MAPPED,
    CLUTIL_ARG_REDUCTION,
    CLUTIL_ARG_CUSTOM_REDUCTION,

    CLUTIL_ARG_SAMPLER, /* its flags are an unsigned integer */
} clutil_arg_kind;

typedef struct clutil_host_array {
    const void *from; /* NULL if the kernel only writes it */
    void *to;         /* NULL if the kernel only reads it, and else the same as any `from` */
    size_t element_size;
    size_t elements; /* for each index if it is split, and else in all */
    bool split;
} clutil_host_array;

/* Vectors are combined lane by lane. The last three are for integers. */
typedef enum clutil_operator {
    CLUTIL_SUM,
    CLUTIL_PRODUCT,
    CLUTIL_MIN,
    CLUTIL_MAX,
    CLUTIL_AND,
    CLUTIL_OR,
    CLUTIL_XOR,
} clutil_operator;

/* Combines one element into another. It runs on a library thread, and must not call the library. */
typedef void (*clutil_combiner)(void *into, const void *from);

/* The bytes that are touched by the work-items whose id in the grid's last dimension is in
 * [begin, end). It runs several times whenever the launch is issued, by a graph or a bound kernel
 * too, so `user` must last as long as those. It must not call the library or throw. */
typedef clutil_region (*clutil_range_mapper)(size_t begin, size_t end, void *user);

/* What a launch that may be split touches. CLUTIL_ROWS and its kin make these. */
typedef struct clutil_split_access {
    clutil_buffer *buffer;
    const void *host;    /* in place of a buffer, for clutil_parallel_launch */
    size_t offset, size; /* SIZE_MAX as the size means the whole buffer */
    clutil_access_mode mode;
    uint32_t identity_size;
    union {
        struct {
            size_t size, halo;
        } rows;
        struct {
            clutil_range_mapper function;
            void *user;
        } mapper;
        clutil_operator reduction;
        struct {
            clutil_combiner function;
            const void *identity;
        } combiner;
    } by;
} clutil_split_access;

/* CLUTIL_ARG(x) makes one from anything that clutil_launch takes. */
typedef struct clutil_arg {
    clutil_arg_kind kind;
    union {
        clutil_access access;
        clutil_host_array array;
        clutil_split_access split;
        int64_t signed_integer;
        uint64_t unsigned_integer;
        double real;
        struct {
            const void *data; /* NULL for local memory */
            size_t size;
        } bytes;
    } as;
} clutil_arg;

CLUTIL_API clutil_status clutil_launch_args(clutil_queue *queue, clutil_kernel *kernel,
                                            clutil_grid grid, const clutil_arg *args, size_t count);
/* `options` may be NULL. */
CLUTIL_API clutil_status clutil_parallel_launch_args(clutil_context *context,
                                                     const clutil_loop_options *options,
                                                     clutil_kernel *kernel, clutil_grid grid,
                                                     const clutil_arg *args, size_t count);

CLUTIL_API clutil_region clutil_range(size_t offset, size_t bytes); /* a region of one row */

CLUTIL_API clutil_access clutil_access_buffer(clutil_buffer *buffer);
CLUTIL_API clutil_access clutil_access_region(clutil_buffer *buffer, clutil_region region);
CLUTIL_API clutil_access clutil_access_host(const void *host, clutil_region region);
CLUTIL_API clutil_access clutil_access_as(clutil_access access, clutil_access_mode mode);

CLUTIL_API clutil_arg clutil_arg_buffer(clutil_buffer *buffer);
CLUTIL_API clutil_arg clutil_arg_access(clutil_access access);
CLUTIL_API clutil_arg clutil_arg_signed(int64_t value);
CLUTIL_API clutil_arg clutil_arg_unsigned(uint64_t value);
CLUTIL_API clutil_arg clutil_arg_real(double value);
CLUTIL_API clutil_arg clutil_arg_value(const void *data, size_t size);
CLUTIL_API clutil_arg clutil_arg_local(size_t size);
CLUTIL_API clutil_arg clutil_arg_pointer(const void *host);
CLUTIL_API clutil_arg clutil_arg_scalar(const char *name);
CLUTIL_API clutil_arg clutil_arg_split_in(const void *array, size_t element_size, size_t elements);
CLUTIL_API clutil_arg clutil_arg_split_out(void *array, size_t element_size, size_t elements);
CLUTIL_API clutil_arg clutil_arg_split_in_out(void *array, size_t element_size, size_t elements);
CLUTIL_API clutil_arg clutil_arg_shared(const void *array, size_t element_size, size_t elements);
CLUTIL_API clutil_arg clutil_arg_chunk_begin(void);
CLUTIL_API clutil_arg clutil_arg_chunk_count(void);
CLUTIL_API clutil_arg clutil_arg_no_buffer(void);
/* `kind` is CLUTIL_ARG_ROWS, CLUTIL_ARG_GROUP_ROWS or CLUTIL_ARG_PERIODIC_ROWS. */
CLUTIL_API clutil_arg clutil_arg_rows(clutil_arg_kind kind, clutil_access access, size_t row_size,
                                      size_t halo);
CLUTIL_API clutil_arg clutil_arg_mapped(clutil_access access, clutil_range_mapper mapper,
                                        void *user);
CLUTIL_API clutil_arg clutil_arg_reduction(clutil_access access, clutil_operator reduction);
CLUTIL_API clutil_arg clutil_arg_custom_reduction(clutil_access access, clutil_combiner combiner,
                                                  const void *identity, size_t identity_size);
CLUTIL_API clutil_arg clutil_arg_as(clutil_arg arg, clutil_access_mode mode);

#ifdef __cplusplus
}
#endif

#define CLUTIL_READ(...) CLUTIL_AS_(CLUTIL_ACCESS_READ, __VA_ARGS__)
#define CLUTIL_OVERWRITE(...) CLUTIL_AS_(CLUTIL_ACCESS_OVERWRITE, __VA_ARGS__)
#define CLUTIL_READ_WRITE(...) CLUTIL_AS_(CLUTIL_ACCESS_READ_WRITE, __VA_ARGS__)
#define CLUTIL_PART(buffer, offset, bytes) clutil_access_region(buffer, clutil_range(offset, bytes))
#define CLUTIL_REGION(buffer, ...) clutil_access_region(buffer, __VA_ARGS__)
#define CLUTIL_HOST(pointer, bytes) clutil_access_host(pointer, clutil_range(0, bytes))
#define CLUTIL_LOCAL(bytes) clutil_arg_local(bytes)
#define CLUTIL_NO_BUFFER clutil_arg_no_buffer()

#define CLUTIL_ROWS(buffer, row_size, halo)                                                        \
    clutil_arg_rows(CLUTIL_ARG_ROWS, CLUTIL_ACCESS_(buffer), row_size, halo)
#define CLUTIL_GROUP_ROWS(buffer, row_size, halo)                                                  \
    clutil_arg_rows(CLUTIL_ARG_GROUP_ROWS, CLUTIL_ACCESS_(buffer), row_size, halo)
#define CLUTIL_PERIODIC_ROWS(buffer, row_size, halo)                                               \
    clutil_arg_rows(CLUTIL_ARG_PERIODIC_ROWS, CLUTIL_ACCESS_(buffer), row_size, halo)
#define CLUTIL_MAPPED(buffer, mapper, user) clutil_arg_mapped(CLUTIL_ACCESS_(buffer), mapper, user)
#define CLUTIL_REDUCE(buffer, reduction) clutil_arg_reduction(CLUTIL_ACCESS_(buffer), reduction)
#define CLUTIL_REDUCE_WITH(buffer, combiner, identity)                                             \
    clutil_arg_custom_reduction(CLUTIL_ACCESS_(buffer), combiner, &(identity), sizeof(identity))

#define CLUTIL_SPLIT_IN(array, n) clutil_arg_split_in(array, sizeof *(array), n)
#define CLUTIL_SPLIT_OUT(array, n) clutil_arg_split_out(array, sizeof *(array), n)
#define CLUTIL_SPLIT_IN_OUT(array, n) clutil_arg_split_in_out(array, sizeof *(array), n)
#define CLUTIL_SHARED(array, n) clutil_arg_shared(array, sizeof *(array), n)
#define CLUTIL_CHUNK_BEGIN clutil_arg_chunk_begin()
#define CLUTIL_CHUNK_COUNT clutil_arg_chunk_count()

#ifdef __cplusplus

extern "C++" {
#include <type_traits>

inline clutil_access clutil_to_access_(clutil_access access)
{
    return access;
}

inline clutil_access clutil_to_access_(clutil_buffer *buffer)
{
    return clutil_access_buffer(buffer);
}

template <typename T> auto clutil_as_(clutil_access_mode mode, const T &x)
{
    if constexpr (std::is_same_v<T, clutil_arg>)
        return clutil_arg_as(x, mode);
    else
        return clutil_access_as(clutil_to_access_(x), mode);
}

template <typename T> clutil_arg clutil_to_value_(const T &value)
{
    static_assert(std::is_trivially_copyable_v<T>, "a kernel takes only plain data by value");
    return clutil_arg_value(&value, sizeof value);
}

template <typename T> clutil_arg clutil_to_arg_(const T &x)
{
    if constexpr (std::is_same_v<T, clutil_arg>)
        return x;
    else if constexpr (std::is_same_v<T, clutil_access>)
        return clutil_arg_access(x);
    else if constexpr (std::is_enum_v<T>)
        return clutil_to_arg_(static_cast<std::underlying_type_t<T>>(x));
    else if constexpr (std::is_floating_point_v<T>)
        return clutil_arg_real(static_cast<double>(x));
    else if constexpr (std::is_integral_v<T> && std::is_signed_v<T>)
        return clutil_arg_signed(x);
    else if constexpr (std::is_integral_v<T>)
        return clutil_arg_unsigned(x);
    else if constexpr (std::is_convertible_v<const T &, clutil_buffer *>)
        return clutil_arg_buffer(x);
    else {
        static_assert(std::is_convertible_v<const T &, const void *>,
                      "wrap a struct or a vector in CLUTIL_VALUE");
        return clutil_arg_pointer(x);
    }
}

template <typename... Args>
clutil_status clutil_launch(clutil_queue *queue, clutil_kernel *kernel, clutil_grid grid,
                            const Args &...args)
{
    const clutil_arg tagged[] = {clutil_to_arg_(args)..., clutil_arg_local(0)};
    return clutil_launch_args(queue, kernel, grid, tagged, sizeof...(args));
}

template <typename... Args>
clutil_status clutil_parallel_launch_with(clutil_context *context,
                                          const clutil_loop_options *options, clutil_kernel *kernel,
                                          clutil_grid grid, const Args &...args)
{
    const clutil_arg tagged[] = {clutil_to_arg_(args)..., clutil_arg_local(0)};
    return clutil_parallel_launch_args(context, options, kernel, grid, tagged, sizeof...(args));
}

template <typename... Args>
clutil_status clutil_parallel_launch(clutil_context *context, clutil_kernel *kernel,
                                     clutil_grid grid, const Args &...args)
{
    return clutil_parallel_launch_with(context, nullptr, kernel, grid, args...);
}
}

#define CLUTIL_ACCESS_(...) clutil_to_access_(__VA_ARGS__)
#define CLUTIL_AS_(mode, ...) clutil_as_(mode, __VA_ARGS__)
#define CLUTIL_ARG(...) clutil_to_arg_(__VA_ARGS__)
#define CLUTIL_VALUE(...) clutil_to_value_(__VA_ARGS__)

#else

static inline clutil_access clutil_same_access_(clutil_access access)
{
    return access;
}

static inline clutil_access clutil_buffer_as_(clutil_buffer *buffer, clutil_access_mode mode)
{
    return clutil_access_as(clutil_access_buffer(buffer), mode);
}

static inline clutil_arg clutil_same_arg_(clutil_arg arg)
{
    return arg;
}

static inline clutil_arg clutil_float_arg_(float value)
{
    return clutil_arg_real((double)value);
}

static inline clutil_arg clutil_long_double_arg_(long double value)
{
    return clutil_arg_real((double)value);
}

/* clang-format off */
#define CLUTIL_ACCESS_(x) \
    _Generic((x), clutil_access: clutil_same_access_, default: clutil_access_buffer)(x)

#define CLUTIL_AS_(mode, ...) _Generic((__VA_ARGS__), \
    clutil_arg: clutil_arg_as, clutil_access: clutil_access_as, default: clutil_buffer_as_)(__VA_ARGS__, mode)

/* Compilers quote the next line when the commas of a literal have made several arguments of it. */
#define CLUTIL_ARG(x) _Generic((x), /* put a compound literal in parentheses */     \
    clutil_arg: clutil_same_arg_,                                                   \
    clutil_access: clutil_arg_access,                                               \
    clutil_buffer *: clutil_arg_buffer,                                             \
    _Bool: clutil_arg_unsigned,         char: clutil_arg_signed,                    \
    signed char: clutil_arg_signed,     unsigned char: clutil_arg_unsigned,         \
    short: clutil_arg_signed,           unsigned short: clutil_arg_unsigned,        \
    int: clutil_arg_signed,             unsigned: clutil_arg_unsigned,              \
    long: clutil_arg_signed,            unsigned long: clutil_arg_unsigned,         \
    long long: clutil_arg_signed,       unsigned long long: clutil_arg_unsigned,    \
    float: clutil_float_arg_,           double: clutil_arg_real,                    \
    long double: clutil_long_double_arg_,                                           \
    default: clutil_arg_pointer)(x)

#define CLUTIL_VALUE(...) clutil_arg_value(&(__VA_ARGS__), sizeof(__VA_ARGS__))

/* The grid travels with the arguments, and a 0 after them, because C11 has no empty `...`. */
#define clutil_launch(queue, kernel, ...) \
    CLUTIL_CALL_(clutil_launch_args, (queue, kernel), CLUTIL_COUNT_(__VA_ARGS__), __VA_ARGS__, 0)

#define clutil_parallel_launch(context, ...) clutil_parallel_launch_with(context, NULL, __VA_ARGS__)
#define clutil_parallel_launch_with(context, options, kernel, ...) \
    CLUTIL_CALL_(clutil_parallel_launch_args, (context, options, kernel), \
                 CLUTIL_COUNT_(__VA_ARGS__), __VA_ARGS__, 0)

#define CLUTIL_CALL_(...) CLUTIL_CALL_COUNTED_(__VA_ARGS__)
#define CLUTIL_UNWRAP_(...) __VA_ARGS__
#define CLUTIL_CALL_COUNTED_(function, leading, count, grid, ...) \
    function(CLUTIL_UNWRAP_ leading, grid, \
             (const clutil_arg[]){CLUTIL_ARGS_##count##_(__VA_ARGS__) clutil_arg_local(0)}, count)

/* Past 64 the count is no number, and the compiler names CLUTIL_TAKES_AT_MOST_64_ARGUMENTS. */
#define CLUTIL_COUNT_(...) CLUTIL_PICK_(__VA_ARGS__, \
    MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, \
    MANY, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48, 47, 46, 45, 44, \
    43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, \
    20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0)
#define CLUTIL_PICK_(grid, \
    a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20, \
    a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, a34, a35, a36, a37, a38, \
    a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, a49, a50, a51, a52, a53, a54, a55, a56, \
    a57, a58, a59, a60, a61, a62, a63, a64, a65, a66, a67, a68, a69, a70, a71, a72, a73, a74, \
    a75, a76, a77, a78, a79, a80, n, ...) n

#define CLUTIL_ARGS_MANY_(...) CLUTIL_TAKES_AT_MOST_64_ARGUMENTS,
#define CLUTIL_ARGS_0_(...)
#define CLUTIL_ARGS_1_(a, ...) CLUTIL_ARG(a),
#define CLUTIL_ARGS_2_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_1_(__VA_ARGS__)
#define CLUTIL_ARGS_3_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_2_(__VA_ARGS__)
#define CLUTIL_ARGS_4_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_3_(__VA_ARGS__)
#define CLUTIL_ARGS_5_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_4_(__VA_ARGS__)
#define CLUTIL_ARGS_6_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_5_(__VA_ARGS__)
#define CLUTIL_ARGS_7_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_6_(__VA_ARGS__)
#define CLUTIL_ARGS_8_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_7_(__VA_ARGS__)
#define CLUTIL_ARGS_9_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_8_(__VA_ARGS__)
#define CLUTIL_ARGS_10_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_9_(__VA_ARGS__)
#define CLUTIL_ARGS_11_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_10_(__VA_ARGS__)
#define CLUTIL_ARGS_12_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_11_(__VA_ARGS__)
#define CLUTIL_ARGS_13_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_12_(__VA_ARGS__)
#define CLUTIL_ARGS_14_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_13_(__VA_ARGS__)
#define CLUTIL_ARGS_15_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_14_(__VA_ARGS__)
#define CLUTIL_ARGS_16_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_15_(__VA_ARGS__)
#define CLUTIL_ARGS_17_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_16_(__VA_ARGS__)
#define CLUTIL_ARGS_18_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_17_(__VA_ARGS__)
#define CLUTIL_ARGS_19_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_18_(__VA_ARGS__)
#define CLUTIL_ARGS_20_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_19_(__VA_ARGS__)
#define CLUTIL_ARGS_21_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_20_(__VA_ARGS__)
#define CLUTIL_ARGS_22_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_21_(__VA_ARGS__)
#define CLUTIL_ARGS_23_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_22_(__VA_ARGS__)
#define CLUTIL_ARGS_24_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_23_(__VA_ARGS__)
#define CLUTIL_ARGS_25_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_24_(__VA_ARGS__)
#define CLUTIL_ARGS_26_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_25_(__VA_ARGS__)
#define CLUTIL_ARGS_27_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_26_(__VA_ARGS__)
#define CLUTIL_ARGS_28_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_27_(__VA_ARGS__)
#define CLUTIL_ARGS_29_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_28_(__VA_ARGS__)
#define CLUTIL_ARGS_30_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_29_(__VA_ARGS__)
#define CLUTIL_ARGS_31_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_30_(__VA_ARGS__)
#define CLUTIL_ARGS_32_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_31_(__VA_ARGS__)
#define CLUTIL_ARGS_33_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_32_(__VA_ARGS__)
#define CLUTIL_ARGS_34_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_33_(__VA_ARGS__)
#define CLUTIL_ARGS_35_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_34_(__VA_ARGS__)
#define CLUTIL_ARGS_36_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_35_(__VA_ARGS__)
#define CLUTIL_ARGS_37_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_36_(__VA_ARGS__)
#define CLUTIL_ARGS_38_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_37_(__VA_ARGS__)
#define CLUTIL_ARGS_39_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_38_(__VA_ARGS__)
#define CLUTIL_ARGS_40_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_39_(__VA_ARGS__)
#define CLUTIL_ARGS_41_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_40_(__VA_ARGS__)
#define CLUTIL_ARGS_42_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_41_(__VA_ARGS__)
#define CLUTIL_ARGS_43_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_42_(__VA_ARGS__)
#define CLUTIL_ARGS_44_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_43_(__VA_ARGS__)
#define CLUTIL_ARGS_45_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_44_(__VA_ARGS__)
#define CLUTIL_ARGS_46_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_45_(__VA_ARGS__)
#define CLUTIL_ARGS_47_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_46_(__VA_ARGS__)
#define CLUTIL_ARGS_48_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_47_(__VA_ARGS__)
#define CLUTIL_ARGS_49_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_48_(__VA_ARGS__)
#define CLUTIL_ARGS_50_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_49_(__VA_ARGS__)
#define CLUTIL_ARGS_51_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_50_(__VA_ARGS__)
#define CLUTIL_ARGS_52_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_51_(__VA_ARGS__)
#define CLUTIL_ARGS_53_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_52_(__VA_ARGS__)
#define CLUTIL_ARGS_54_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_53_(__VA_ARGS__)
#define CLUTIL_ARGS_55_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_54_(__VA_ARGS__)
#define CLUTIL_ARGS_56_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_55_(__VA_ARGS__)
#define CLUTIL_ARGS_57_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_56_(__VA_ARGS__)
#define CLUTIL_ARGS_58_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_57_(__VA_ARGS__)
#define CLUTIL_ARGS_59_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_58_(__VA_ARGS__)
#define CLUTIL_ARGS_60_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_59_(__VA_ARGS__)
#define CLUTIL_ARGS_61_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_60_(__VA_ARGS__)
#define CLUTIL_ARGS_62_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_61_(__VA_ARGS__)
#define CLUTIL_ARGS_63_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_62_(__VA_ARGS__)
#define CLUTIL_ARGS_64_(a, ...) CLUTIL_ARG(a), CLUTIL_ARGS_63_(__VA_ARGS__)
/* clang-format on */

#endif
#endif
