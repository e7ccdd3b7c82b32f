// clutil for C++17: handles that own, typed buffers, ranges, lambdas and exceptions.
//
// The rule of <clutil.h> holds, and so does its exception: leave host memory alone until a wait
// covers it. Sizes and offsets count elements here. Copies of a handle share one object, and keep
// what it needs alive, so handles may be destroyed in any order. Each converts to its C handle, so
// the rest of the C interface is at hand: clutil::check(clutil_buffer_evict(x)).
//
// SPDX-License-Identifier: MIT
#ifndef CLUTIL_HPP
#define CLUTIL_HPP

#include "clutil-ext.h"

#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace clutil
{

// ---- Errors -------------------------------------------------------------------------------------

class error : public std::runtime_error
{
  public:
    error(clutil_status status, const std::string &message)
        : std::runtime_error(message), status_(status)
    {
    }

    clutil_status status() const noexcept
    {
        return status_;
    }

  private:
    clutil_status status_;
};

// These throw if the C call whose result they are given has failed.
inline void check(clutil_status status)
{
    if (status != CLUTIL_OK)
        throw error(status, clutil_last_error());
}

template <typename T> T *check(T *handle)
{
    if (!handle)
        throw error(clutil_last_status(), clutil_last_error());
    return handle;
}

// ---- Host memory --------------------------------------------------------------------------------
//
// A range is anything with std::data and std::size: a vector, an array, a span.

template <typename T> class span
{
  public:
    span(T *data, size_t size) noexcept : data_(data), size_(size)
    {
    }

    // clang-format off
    T *data() const noexcept { return data_; }
    size_t size() const noexcept { return size_; }
    T *begin() const noexcept { return data_; }
    T *end() const noexcept { return data_ + size_; }
    T &operator[](size_t index) const noexcept { return data_[index]; }
    // clang-format on

  private:
    T *data_;
    size_t size_;
};

// `rows` runs of `width` elements, `pitch` apart, from `offset` on: a tile of a matrix.
struct region {
    size_t offset, width, pitch = width, rows = 1;
};

template <typename T> class buffer;

} // namespace clutil

// It needs all of the above.
#include "clutil-detail.hpp"

namespace clutil
{

// ---- What a command touches ---------------------------------------------------------------------
//
// An operand is a buffer or, for a host call or parallel_launch, a range. Like the C macros, which
// take buffers too, these refer to it and do not keep it alive.

template <typename Operand> auto read(Operand &&operand)
{
    const auto all = detail::to_access(std::forward<Operand>(operand));
    return detail::access<const detail::accessed<Operand>>{CLUTIL_READ(all), all.size};
}

template <typename Operand> auto overwrite(Operand &&operand)
{
    static_assert(!std::is_const_v<detail::accessed<Operand>>, "what is const cannot be written");
    auto all = detail::to_access(std::forward<Operand>(operand));
    all.mode = CLUTIL_ACCESS_OVERWRITE;
    return all;
}

// Work-item i touches rows i - halo to i + halo: rows(overwrite(out), width).
template <typename Operand> clutil_arg rows(Operand &&operand, size_t row_size, size_t halo = 0)
{
    return CLUTIL_ROWS(detail::to_access(std::forward<Operand>(operand)),
                       detail::bytes<detail::accessed<Operand>>(row_size), halo);
}

template <typename Operand> clutil_arg reduce(Operand &&operand, clutil_operator reduction)
{
    static_assert(!std::is_const_v<detail::accessed<Operand>>, "what is const cannot be written");
    return CLUTIL_REDUCE(detail::to_access(std::forward<Operand>(operand)), reduction);
}

// The host arrays of parallel_launch, with `n` elements for each index.
template <typename Range> detail::split_array split_in(Range &&range, size_t n = 1)
{
    const auto host = detail::to_span(std::forward<Range>(range));
    return {CLUTIL_SPLIT_IN(host.data(), n), host.size()};
}

template <typename Range> detail::split_array split_out(Range &&range, size_t n = 1)
{
    const auto host = detail::to_writable_span(std::forward<Range>(range));
    return {CLUTIL_SPLIT_OUT(host.data(), n), host.size()};
}

template <typename Range> detail::split_array split_in_out(Range &&range, size_t n = 1)
{
    const auto host = detail::to_writable_span(std::forward<Range>(range));
    return {CLUTIL_SPLIT_IN_OUT(host.data(), n), host.size()};
}

// Every index may read all of it.
template <typename Range> clutil_arg shared(Range &&range)
{
    const auto host = detail::to_span(std::forward<Range>(range));
    return CLUTIL_SHARED(host.data(), host.size());
}

// ---- Queues and devices -------------------------------------------------------------------------

class kernel : public detail::handle<clutil_kernel>
{
    friend class program;
    using handle::handle;
};

// Every command returns at once.
class queue : public detail::handle<clutil_queue, detail::context_state>
{
  public:
    // The range has the buffer's size and element type.
    template <typename T, typename Range> void put(const buffer<T> &to, Range &&from) const
    {
        detail::check_same_size(to.size(), std::size(from));
        put(to, std::forward<Range>(from), {0, to.size()});
    }

    template <typename T, typename Range> void get(const buffer<T> &from, Range &&to) const
    {
        detail::check_same_size(std::size(to), from.size());
        get(from, std::forward<Range>(to), {0, from.size()});
    }

    // A part of the range. In the buffer its rows lie from the start on, without gaps.
    template <typename T, typename Range>
    void put(const buffer<T> &to, Range &&from, const region &part) const
    {
        transfer(clutil_put_rect, to, detail::to_span(std::forward<Range>(from)), part);
    }

    template <typename T, typename Range>
    void get(const buffer<T> &from, Range &&to, const region &part) const
    {
        transfer(clutil_get_rect, from, detail::to_writable_span(std::forward<Range>(to)), part);
    }

    template <typename T>
    void fill(const buffer<T> &to, const typename buffer<T>::value_type &value) const
    {
        check(clutil_fill(*this, to, 0, clutil_buffer_size(to), &value, sizeof value));
    }

    template <typename T> void copy(const buffer<T> &to, const buffer<T> &from) const
    {
        detail::check_same_size(to.size(), from.size());
        check(clutil_copy(*this, to, 0, from, 0, clutil_buffer_size(to)));
    }

    template <typename... Args>
    void launch(const kernel &function, const clutil_grid &grid, const Args &...args) const
    {
        check(clutil_launch(*this, function, grid, detail::to_arg(args)...));
    }

    // Calls function(span...) on a library thread, with a span for each operand. The function is
    // kept until it has run. What it throws fails the command, and the waits throw that as `error`.
    template <typename Function, typename... Operands>
    void host_call(const std::string &label, Function function, Operands &&...operands) const
    {
        call_with_spans(label, std::move(function), std::index_sequence_for<Operands...>(),
                        detail::to_access(std::forward<Operands>(operands))...);
    }

    // The same for function(const clutil_foreign_call &), which enqueues OpenCL commands.
    template <typename Function, typename... Operands>
    void foreign(const std::string &label, Function function, const Operands &...operands) const
    {
        issue(clutil_foreign, label, {CLUTIL_ACCESS_(operands)...},
              [f = std::move(function)](const clutil_foreign_call *call) mutable {
                  return f(*call);
              });
    }

  private:
    friend class context;
    friend class device;
    using handle::handle;

    template <typename Transfer, typename T, typename Element>
    void transfer(Transfer c_call, const buffer<T> &packed, span<Element> host, region part) const
    {
        static_assert(std::is_same_v<const T, const Element>,
                      "the range and the buffer must have the same element type");
        size_t end = 0;
        if (part.width == 0 || part.rows == 0)
            part = {0, 0};
        if (__builtin_mul_overflow(part.rows - 1, part.pitch, &end) ||
            __builtin_add_overflow(end, part.offset, &end) ||
            __builtin_add_overflow(end, part.width, &end) || end > host.size())
            check(clutil_fail(
                CLUTIL_ERROR_ARGUMENT,
                "%zu rows of %zu elements, %zu apart from %zu on, do not fit a range of %zu",
                part.rows, part.width, part.pitch, part.offset, host.size()));
        const size_t width = part.width * sizeof(T);
        check(c_call(*this, packed, {0, width, width, part.rows}, host.data() + part.offset,
                     part.pitch * sizeof(T)));
    }

    template <typename Function, size_t... I, typename... T>
    void call_with_spans(const std::string &label, Function function, std::index_sequence<I...>,
                         const detail::access<T> &...accesses) const
    {
        issue(clutil_host_call, label, {accesses...},
              [f = std::move(function), accesses...]([[maybe_unused]] void *const *data) mutable {
                  std::tuple<span<T>...> spans{{static_cast<T *>(data[I]), accesses.size}...};
                  return std::apply(f, spans);
              });
    }

    template <typename Issue, typename Function>
    void issue(Issue c_call, const std::string &label,
               std::initializer_list<clutil_access> accesses, Function function) const
    {
        const auto kept = std::make_shared<Function>(std::move(function));
        Function *const data = kept.get();
        owner()->keep_until_done(kept, [&] {
            return c_call(*this, label.c_str(), accesses.begin(), accesses.size(),
                          detail::run_command<Function>, &data, sizeof data);
        });
        owner()->destroy_done();
    }
};

class device : public detail::handle<clutil_device, detail::context_state>
{
  public:
    size_t index() const noexcept
    {
        return clutil_device_index(*this);
    }

    const clutil_device_facts &facts() const noexcept
    {
        return *clutil_device_describe(*this);
    }

    clutil::queue queue(int number = CLUTIL_AUTO) const
    {
        return {clutil_device_queue(*this, number), owner()};
    }

  private:
    friend class context;
    using handle::handle;
};

// ---- Contexts -----------------------------------------------------------------------------------

class future : public detail::handle<clutil_future>
{
  public:
    void wait() const
    {
        check(clutil_future_wait(*this));
    }

    bool done() const noexcept
    {
        return clutil_future_done(*this);
    }

  private:
    friend class context;
    using handle::handle;
};

// As clutil_chunk.
struct chunk {
    size_t begin, count, stride;
    clutil::device device;
    clutil::queue queue;
    unsigned slot;
};

// The last of a context's copies, devices and queues waits for all work as it goes, but cannot
// report a failure: call finish for that. Structs of options need no `size` here.
class context : public detail::handle<clutil_context, detail::context_state>
{
  public:
    context() : context(clutil_open(nullptr))
    {
    }

    explicit context(const std::string &devices) : context(clutil_open(devices.c_str()))
    {
    }

    explicit context(clutil_open_options options) : context(clutil_open_with(sized(options)))
    {
    }

    // Takes over what a C call opened: adopt(clutil_open_cl(...)). Throws if that failed.
    static context adopt(clutil_context *opened)
    {
        return context(opened);
    }

    size_t device_count() const noexcept
    {
        return clutil_device_count(*this);
    }

    clutil::device device(size_t index) const
    {
        return {clutil_device_at(*this, index), owner()};
    }

    // The queue that picks the device, or shares a launch among them.
    clutil::queue queue() const
    {
        return {clutil_context_queue(*this), owner()};
    }

    // For the command that this thread issued last.
    future last_future() const
    {
        return {clutil_last_future(*this), clutil_future_release, owner()->context()};
    }

    void finish() const
    {
        check(clutil_finish(*this));
        owner()->destroy_done();
    }

    // Calls body(const chunk &) on this thread. What it throws stops the loop, and leaves this call
    // unchanged once the chunks in flight have ended.
    template <typename Body>
    void parallel_for(size_t begin, size_t end, size_t stride, Body &&body,
                      clutil_loop_options options = {}) const
    {
        auto run = [&body, state = owner()](const clutil_chunk &c) {
            return detail::status_of(
                body,
                chunk{c.begin, c.count, c.stride, {c.device, state}, {c.queue, state}, c.slot});
        };
        // One C function for each type of body, as the library remembers a loop by that address.
        const auto c_body = [](const clutil_chunk *c, void *user) {
            return (*static_cast<decltype(run) *>(user))(*c);
        };
        check(clutil_parallel_for(*this, begin, end, stride, c_body, &run, sized(options)));
    }

    // One launch over host arrays, on all devices. Returns when the results are home.
    template <typename... Args>
    void parallel_launch(const kernel &function, const clutil_grid &grid, const Args &...args) const
    {
        parallel_launch({}, function, grid, args...);
    }

    template <typename... Args>
    void parallel_launch(clutil_loop_options options, const kernel &function,
                         const clutil_grid &grid, const Args &...args) const
    {
        [[maybe_unused]] size_t position = 0;
        (detail::check_covers(args, ++position, grid), ...);
        check(clutil_parallel_launch_with(*this, sized(options), function, grid,
                                          detail::to_arg(args)...));
    }

  private:
    friend class program;
    template <typename T> friend class buffer;

    explicit context(clutil_context *opened)
        : handle(opened, std::make_shared<detail::context_state>(check(opened)))
    {
    }

    template <typename Options> static const Options *sized(Options &options)
    {
        options.size = sizeof options;
        return &options;
    }
};

// ---- Programs and buffers -----------------------------------------------------------------------

class program : public detail::handle<clutil_program>
{
  public:
    program(const context &cl, const std::string &source, const std::string &options = "")
        : program(clutil_program_from_source(cl, source.c_str(), options.c_str()), cl)
    {
    }

    static program from_file(const context &cl, const std::string &path,
                             const std::string &options = "")
    {
        return {clutil_program_from_file(cl, path.c_str(), options.c_str()), cl};
    }

    clutil::kernel kernel(const std::string &name) const
    {
        return {clutil_program_kernel(*this, name.c_str()), owner()};
    }

  private:
    program(clutil_program *built, const context &cl)
        : handle(built, clutil_program_release, cl.owner()->context())
    {
    }
};

// A launch checks T against the parameter's type, if T is one of clutil_type's.
template <typename T> class buffer : public detail::handle<clutil_buffer>
{
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                  "a buffer's elements must be plain data, and not const");

  public:
    using value_type = T;

    // It starts as zeros.
    buffer(const context &cl, size_t size)
        : handle(clutil_tensor_create(cl, type, CLUTIL_SHAPE(extent(size))), release,
                 cl.owner()->context())
    {
    }

    // At home in the range, as clutil_buffer_from_host. The last of its copies and slices waits as
    // it goes, so the range then has the results, and may be freed.
    template <typename Range> static buffer from_host(const context &cl, Range &&range)
    {
        static_assert(std::is_same_v<const T, const detail::element<Range>>,
                      "the range and the buffer must have the same element type");
        const span<T> host = detail::to_writable_span(std::forward<Range>(range));
        return typed({clutil_buffer_from_host(cl, host.data(), host.size() * sizeof(T)),
                      wait_and_release, cl.owner()->context()});
    }

    // Takes over what a C call made, such as an image. Throws if that failed.
    static buffer adopt(const context &cl, clutil_buffer *made)
    {
        return typed({made, release, cl.owner()->context()});
    }

    size_t size() const noexcept
    {
        return clutil_buffer_size(*this) / sizeof(T);
    }

    // A view, which shares these elements.
    buffer slice(size_t begin, size_t count) const
    {
        return {clutil_tensor_slice(*this, extent(begin), extent(count)), release, owner()};
    }

    void wait() const
    {
        check(clutil_buffer_wait(*this));
    }

  private:
    using handle::handle;
    static constexpr clutil_type type = detail::type_of<T>();

    // An untyped tensor is a row of bytes.
    static size_t extent(size_t count)
    {
        return type == CLUTIL_UNTYPED ? detail::bytes<T>(count) : count;
    }

    static buffer typed(const buffer &bytes)
    {
        return {clutil_tensor_view(bytes, type, CLUTIL_SHAPE(extent(bytes.size()))), release,
                bytes.owner()};
    }

    static void wait_and_release(clutil_buffer *last)
    {
        clutil_buffer_wait(last);
        clutil_buffer_release(last);
    }

    // An exception skips the program's own wait, and goes on to free the memory of puts and gets.
    static void release(clutil_buffer *last)
    {
        if (std::uncaught_exceptions() > 0)
            clutil_buffer_wait(last);
        clutil_buffer_release(last);
    }
};

} // namespace clutil

#endif
