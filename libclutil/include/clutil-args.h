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
} clutil_arg_kind;

typedef struct clutil_host_array {
    const void *from; /* NULL if the kernel only writes it */
    void *to;         /* NULL if the kernel only reads it, and else the same as any `from` */
    size_t element_size;
    size_t elements; /* for each index if it is split, and else in all */
    bool split;
} clutil_host_array;

/* CLUTIL_ARG(x) makes one from anything that clutil_launch takes. */
typedef struct clutil_arg {
    clutil_arg_kind kind;
    union {
        clutil_access access;
        clutil_host_array array;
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

#ifdef __cplusplus
}
#endif

#define CLUTIL_READ(...) clutil_access_as(CLUTIL_ACCESS_(__VA_ARGS__), CLUTIL_ACCESS_READ)
#define CLUTIL_OVERWRITE(...) clutil_access_as(CLUTIL_ACCESS_(__VA_ARGS__), CLUTIL_ACCESS_OVERWRITE)
#define CLUTIL_READ_WRITE(...)                                                                     \
    clutil_access_as(CLUTIL_ACCESS_(__VA_ARGS__), CLUTIL_ACCESS_READ_WRITE)
#define CLUTIL_PART(buffer, offset, bytes) clutil_access_region(buffer, clutil_range(offset, bytes))
#define CLUTIL_REGION(buffer, ...) clutil_access_region(buffer, __VA_ARGS__)
#define CLUTIL_HOST(pointer, bytes) clutil_access_host(pointer, clutil_range(0, bytes))
#define CLUTIL_LOCAL(bytes) clutil_arg_local(bytes)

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
#define CLUTIL_ARG(...) clutil_to_arg_(__VA_ARGS__)
#define CLUTIL_VALUE(...) clutil_to_value_(__VA_ARGS__)

#else

static inline clutil_access clutil_same_access_(clutil_access access)
{
    return access;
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

#define CLUTIL_ARG(x) _Generic((x),                                                 \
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

#define CLUTIL_COUNT_(...) CLUTIL_PICK_(__VA_ARGS__, \
    32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, \
    16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0)
#define CLUTIL_PICK_(grid, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, \
    a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, n, ...) n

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
/* clang-format on */

#endif
#endif
