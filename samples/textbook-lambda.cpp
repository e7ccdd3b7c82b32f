// The blocked multiply of textbook-multiply.c, in C++.
#include <clutil-blas.h>
#include <clutil.hpp>

#include <algorithm>
#include <cstdio>
#include <vector>

namespace
{

using matrix = std::vector<float>; // n x n, row-major

const char source[] = R"(
kernel void add(global float *c, global const float *other, ulong count)
{
    if (get_global_id(0) < count)
        c[get_global_id(0)] += other[get_global_id(0)];
})";

// A device takes a block's products on alternate streams: one uploads while the other multiplies.
struct stream {
    clutil::queue queue;
    clutil::buffer<float> a, b, c;
};

matrix multiply(const clutil::context &cl, size_t n, size_t block, const matrix &a, const matrix &b)
{
    const clutil::kernel add = clutil::program(cl, source).kernel("add");
    const size_t blocks = (n + block - 1) / block, count = block * block;
    const auto extent = [&](size_t i) { return std::min(block, n - i * block); };
    const auto tile = [&](size_t i, size_t j) {
        return clutil::region{(i * n + j) * block, extent(j), n, extent(i)};
    };
    matrix c(n * n);

    const auto multiply_block = [&](const clutil::chunk &chunk) {
        const size_t i = chunk.begin / blocks, j = chunk.begin % blocks;
        const stream streams[] = {{chunk.device.queue(0), {cl, count}, {cl, count}, {cl, count}},
                                  {chunk.device.queue(1), {cl, count}, {cl, count}, {cl, count}}};
        for (size_t k = 0; k < blocks; k++) {
            const stream &s = streams[k % 2];
            s.queue.put(s.a, a, tile(i, k));
            s.queue.put(s.b, b, tile(k, j));
            clutil::check(clutil_enqueue_sgemm(s.queue, CLUTIL_ROW_MAJOR, CLUTIL_NO_TRANS,
                                               CLUTIL_NO_TRANS, extent(i), extent(j), extent(k), 1,
                                               s.a, extent(k), s.b, extent(j), 1, s.c, extent(j)));
        }
        chunk.queue.launch(add, clutil_grid_1d(count, 64), streams[0].c, streams[1].c, count);
        chunk.queue.get(streams[0].c, c, tile(i, j));
    };
    clutil_loop_options one_at_a_time{};
    one_at_a_time.max_chunk = 1;
    cl.parallel_for(0, blocks * blocks, 1, multiply_block, one_at_a_time);
    return c;
}

} // namespace

int main()
try {
    const size_t n = 301, block = 76;
    matrix a(n * n), b(n * n), expected(n * n);
    for (size_t i = 0; i < n * n; i++) { // small whole numbers, so that every sum is exact
        a[i] = static_cast<float>(i % 11);
        b[i] = static_cast<float>(i % 13);
    }
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n; k++)
            for (size_t j = 0; j < n; j++)
                expected[i * n + j] += a[i * n + k] * b[k * n + j];

    const bool right = multiply(clutil::context(), n, block, a, b) == expected;
    std::puts(right ? "right" : "WRONG");
    return right ? 0 : 1;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "textbook-lambda: %s\n", failure.what());
    return 1;
}
