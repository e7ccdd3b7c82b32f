// What <clutil.hpp> is made of. Part of that header, and not for use.
//
// SPDX-License-Identifier: MIT
#include "clutil.hpp"

#ifndef CLUTIL_DETAIL_HPP
#define CLUTIL_DETAIL_HPP

#include <complex>
#include <list>
#include <mutex>

namespace clutil::detail
{

// ---- Elements and ranges ------------------------------------------------------------------------

template <typename T> size_t bytes(size_t count)
{
    if (count > SIZE_MAX / sizeof(T))
        check(clutil_fail(CLUTIL_ERROR_ARGUMENT, "the size of %zu elements of %zu bytes overflows",
                          count, sizeof(T)));
    return count * sizeof(T);
}

template <typename T> constexpr clutil_type type_of()
{
    constexpr bool is_signed = std::is_signed_v<T>;
    switch (std::is_integral_v<T> ? sizeof(T) : 0) {
    case 1:
        return is_signed ? CLUTIL_INT8 : CLUTIL_UINT8;
    case 2:
        return is_signed ? CLUTIL_INT16 : CLUTIL_UINT16;
    case 4:
        return is_signed ? CLUTIL_INT32 : CLUTIL_UINT32;
    case 8:
        return is_signed ? CLUTIL_INT64 : CLUTIL_UINT64;
    default:
        return std::is_same_v<T, float>                  ? CLUTIL_FLOAT
               : std::is_same_v<T, double>               ? CLUTIL_DOUBLE
               : std::is_same_v<T, std::complex<float>>  ? CLUTIL_COMPLEX_FLOAT
               : std::is_same_v<T, std::complex<double>> ? CLUTIL_COMPLEX_DOUBLE
                                                         : CLUTIL_UNTYPED;
    }
}

template <typename Range>
using element = std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))>;

template <typename T, typename = void> inline constexpr bool is_range = false;
template <typename T> inline constexpr bool is_range<T, std::void_t<element<T>>> = true;

template <typename Range> span<element<Range>> to_span(Range &&range)
{
    using T = element<Range>;
    using Plain = std::remove_cv_t<std::remove_reference_t<Range>>;
    // Making a container const makes its elements const, which does not hold for a view.
    constexpr bool is_view = std::is_same_v<element<Plain>, element<const Plain>>;
    static_assert(std::is_lvalue_reference_v<Range> || is_view,
                  "a temporary container would be gone before the command runs");
    static_assert(std::is_trivially_copyable_v<T>, "a range's elements must be plain data");
    alignas(T) static char empty; // the C library refuses NULL, even for no elements
    return {std::size(range) ? std::data(range) : reinterpret_cast<T *>(&empty), std::size(range)};
}

template <typename Range> auto to_writable_span(Range &&range)
{
    static_assert(!std::is_const_v<element<Range>>, "the range is written, so it cannot be const");
    return to_span(std::forward<Range>(range));
}

// ---- Arguments ----------------------------------------------------------------------------------

// An access that remembers its elements.
template <typename T> struct access : clutil_access {
    using element_type = T;
    size_t size;
};

template <typename T> access<T> to_access(const access<T> &given)
{
    return given;
}

template <typename T> access<T> to_access(const buffer<T> &whole)
{
    return {clutil_access_buffer(whole), whole.size()};
}

template <typename Range, typename T = element<Range>> access<T> to_access(Range &&range)
{
    const span<T> host = to_span(std::forward<Range>(range));
    const clutil_access all = CLUTIL_HOST(host.data(), bytes<T>(host.size()));
    return {std::is_const_v<T> ? CLUTIL_READ(all) : all, host.size()};
}

template <typename Operand>
using accessed = typename decltype(to_access(std::declval<Operand>()))::element_type;

// A split array that remembers its size.
struct split_array {
    clutil_arg arg;
    size_t size;
};

template <typename T> clutil_arg to_arg(const T &x)
{
    static_assert(!is_range<T>, "a kernel takes a range through a buffer, or in parallel_launch "
                                "through clutil::split_in and its kin");
    if constexpr (std::is_same_v<T, split_array>)
        return x.arg;
    else if constexpr (std::is_base_of_v<clutil_access, T>)
        return clutil_arg_access(x);
    else
        return CLUTIL_ARG(x);
}

// What else can be wrong with a grid or an array is for the C library to say.
template <typename T> void check_covers(const T &x, size_t position, const clutil_grid &grid)
{
    if constexpr (std::is_same_v<T, split_array>) {
        const size_t last = grid.dimensions - 1, each = x.arg.as.array.elements;
        if (last < 3 && each > 0 && grid.offset[last] + grid.size[last] > x.size / each)
            check(clutil_fail(
                CLUTIL_ERROR_ARGUMENT,
                "the array in argument %zu has %zu elements, too few for %zu indices of %zu",
                position, x.size, grid.offset[last] + grid.size[last], each));
    }
}

inline void check_same_size(size_t to, size_t from)
{
    if (to != from)
        check(clutil_fail(CLUTIL_ERROR_ARGUMENT,
                          "the source has %zu elements, but the destination has %zu", from, to));
}

// ---- Lambdas ------------------------------------------------------------------------------------

// Lambdas return nothing, or a status as C callbacks do.
template <typename Function, typename Argument>
clutil_status status_of(Function &function, const Argument &argument)
{
    using Result = decltype(function(argument));
    static_assert(std::is_void_v<Result> || std::is_same_v<Result, clutil_status>,
                  "the function must return void or clutil_status");
    if constexpr (std::is_void_v<Result>) {
        function(argument);
        return CLUTIL_OK;
    } else {
        return function(argument);
    }
}

// Nothing could catch an exception on a library thread, so it becomes the command's failure.
template <typename Function, typename Argument>
clutil_status run_command(Argument argument, void *data) noexcept
{
    try {
        return status_of(**static_cast<Function **>(data), argument);
    } catch (const error &thrown) {
        return clutil_fail(thrown.status(), "%s", thrown.what());
    } catch (const std::exception &thrown) {
        return clutil_fail(CLUTIL_ERROR_USER, "%s", thrown.what());
    } catch (...) {
        return clutil_fail(CLUTIL_ERROR_USER, "its function threw an exception of unknown type");
    }
}

// ---- Ownership ----------------------------------------------------------------------------------

// What a context shares with its devices and queues. Other handles keep only the C context, so that
// a lambda can capture them without making a cycle.
class context_state
{
  public:
    explicit context_state(clutil_context *opened) : context_(opened, clutil_close)
    {
    }

    ~context_state()
    {
        clutil_finish(context_.get());
    }

    const std::shared_ptr<clutil_context> &context() const noexcept
    {
        return context_;
    }

    // A command whose input is tainted never runs, so its lambda cannot destroy itself.
    template <typename Issue> void keep_until_done(std::shared_ptr<void> lambda, Issue issue)
    {
        std::list<pending> added(1); // allocated first, as nothing may throw once it is issued
        added.front().lambda = std::move(lambda);
        added.front().done.reset(check(clutil_future_begin(context_.get())));
        const clutil_status status = issue();
        clutil_future_end(added.front().done.get());
        {
            const std::lock_guard lock(mutex_);
            pending_.splice(pending_.end(), added);
        }
        check(status);
    }

    void destroy_done()
    {
        std::list<pending> done; // outlives the lock, as a destructor may call the library
        const std::lock_guard lock(mutex_);
        while (!pending_.empty() && clutil_future_done(pending_.front().done.get()))
            done.splice(done.end(), pending_, pending_.begin());
    }

  private:
    struct pending {
        std::shared_ptr<void> lambda;
        std::unique_ptr<clutil_future, void (*)(clutil_future *)> done{nullptr,
                                                                       clutil_future_release};
    };

    std::shared_ptr<clutil_context> context_;
    std::mutex mutex_;
    std::list<pending> pending_;
};

template <typename T, typename Owner = void> class handle
{
  public:
    // A move copies, so no handle is ever empty.
    handle(const handle &) = default;
    handle &operator=(const handle &) = default;

    operator T *() const noexcept
    {
        return raw_;
    }

    // The handle releases its object itself.
    friend void clutil_close(const handle &) = delete;
    friend void clutil_buffer_release(const handle &) = delete;
    friend void clutil_program_release(const handle &) = delete;
    friend void clutil_future_release(const handle &) = delete;

  protected:
    // For an object that belongs to `owner`.
    handle(T *raw, std::shared_ptr<Owner> owner) : raw_(check(raw)), owner_(std::move(owner))
    {
    }

    // For one that is released by itself, before `parent`.
    template <typename Release>
    handle(T *raw, Release release, const std::shared_ptr<void> &parent)
        : raw_(check(raw)), owner_(raw, [release, parent](T *last) { release(last); })
    {
    }

    const std::shared_ptr<Owner> &owner() const noexcept
    {
        return owner_;
    }

  private:
    T *raw_;
    std::shared_ptr<Owner> owner_;
};

} // namespace clutil::detail

#endif
