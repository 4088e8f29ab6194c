/* SPDX-License-Identifier: BSD-3-Clause */
/* Kernels as users write them, without __launch_bounds__. Each is instantiated without a partix
 * call and with each call, and registers.py compares the results. They are compiled, never run. */
#include <partix.h>

/* clang-format off */
#define CALLS(X, ...)                                                                              \
    X(none, __VA_ARGS__) X(ready, __VA_ARGS__) X(ready_warp, __VA_ARGS__)                          \
    X(ready_block, __VA_ARGS__) X(range, __VA_ARGS__) X(list, __VA_ARGS__)                         \
    X(contribute, __VA_ARGS__) X(contribute_warp, __VA_ARGS__) X(contribute_block, __VA_ARGS__)    \
    X(poll, __VA_ARGS__) X(poll_warp, __VA_ARGS__) X(poll_block, __VA_ARGS__)                      \
    X(await, __VA_ARGS__) X(await_warp, __VA_ARGS__) X(await_block, __VA_ARGS__)                   \
    X(next, __VA_ARGS__) X(next_warp, __VA_ARGS__) X(next_block, __VA_ARGS__)                      \
    X(next_all, __VA_ARGS__) X(next_all_warp, __VA_ARGS__) X(next_all_block, __VA_ARGS__)          \
    X(exchange, __VA_ARGS__)

enum class call {
    none, ready, ready_warp, ready_block, range, list, contribute, contribute_warp,
    contribute_block, poll, poll_warp, poll_block, await, await_warp, await_block, next, next_warp,
    next_block, next_all, next_all_warp, next_all_block, exchange
};
/* clang-format on */

struct halo {
    MPIX_Prequest send, receive;
    const MPIX_Prequest *all;
    const int *partitions;
    int count;
};

#define DEVICE template <call C> static __device__ __forceinline__ void

static __device__ __forceinline__ bool first_thread()
{
    return threadIdx.x == 0 && threadIdx.y == 0;
}

DEVICE before_reading(const halo &h, int partition)
{
    int flag = 0;
    if (C == call::await && first_thread())
        MPIX_Parrived_wait(h.receive, partition);
    while (C == call::poll && first_thread() && !flag)
        MPIX_Parrived(h.receive, partition, &flag);
    if (C == call::await || C == call::poll)
        __syncthreads();
    while (C == call::poll_warp && !flag)
        MPIX_Parrived_warp(h.receive, partition, &flag);
    while (C == call::poll_block && !flag)
        MPIX_Parrived_block(h.receive, partition, &flag);
    if (C == call::await_warp)
        MPIX_Parrived_wait_warp(h.receive, partition);
    if (C == call::await_block || C == call::exchange)
        MPIX_Parrived_wait_block(h.receive, partition);
}

DEVICE by_one_thread(const halo &h, int partition)
{
    if (C == call::ready)
        MPIX_Pready(partition, h.send);
    if (C == call::range)
        MPIX_Pready_range(partition, partition + h.count, h.send);
    if (C == call::list)
        MPIX_Pready_list(h.count, h.partitions + partition, h.send);
    if (C == call::contribute)
        MPIX_Pcontribute(partition, h.count, h.send);
    if (C == call::next)
        MPIX_Pnext_round(h.receive);
    if (C == call::next_all)
        MPIX_Pnext_round_all(h.count, h.all);
}

DEVICE after_writing(const halo &h, int partition)
{
    if (C == call::ready || C == call::range || C == call::list || C == call::contribute ||
        C == call::next || C == call::next_all) {
        __syncthreads();
        if (first_thread())
            by_one_thread<C>(h, partition);
    }
    if (C == call::ready_warp)
        MPIX_Pready_warp(partition, h.send);
    if (C == call::ready_block || C == call::exchange)
        MPIX_Pready_block(partition, h.send);
    if (C == call::contribute_warp)
        MPIX_Pcontribute_warp(partition, h.count, h.send);
    if (C == call::contribute_block)
        MPIX_Pcontribute_block(partition, h.count, h.send);
    if (C == call::next_warp)
        MPIX_Pnext_round_warp(h.receive);
    if (C == call::next_block)
        MPIX_Pnext_round_block(h.receive);
    if (C == call::next_all_warp)
        MPIX_Pnext_round_all_warp(h.count, h.all);
    if (C == call::next_all_block)
        MPIX_Pnext_round_all_block(h.count, h.all);
}

/* One signature serves all the kernels. */
struct grid {
    void *out;
    const void *in, *other;
    const int *index;
    int nx, ny, nz;
    float weights[5];
};

#define INSTANCE(C, kernel)                                                                        \
    extern "C" __global__ void kernel##__##C(grid g, halo h)                                       \
    {                                                                                              \
        kernel<call::C>(g, h);                                                                     \
    }
#define INSTANCES(kernel) CALLS(INSTANCE, kernel)

/* Five-point Laplace in double precision, with the largest change live across the mark. */
DEVICE laplace(const grid &g, const halo &h)
{
    auto *in = static_cast<const double *>(g.in);
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    size_t at = size_t(y + 1) * g.nx + x + 1;
    before_reading<C>(h, blockIdx.x);
    double value = (in[at - 1] + in[at + 1] + in[at - g.nx] + in[at + g.nx]) / 4;
    static_cast<double *>(g.out)[at] = value;
    after_writing<C>(h, blockIdx.x);
    atomicMax((unsigned long long *)g.other, __double_as_longlong(fabs(value - in[at])));
}
INSTANCES(laplace)

/* An eighth-order wave equation that marches in z, with nine planes live across the calls. */
DEVICE wave(const grid &g, const halo &h)
{
    constexpr int R = 4;
    int plane = g.nx * g.ny;
    int at = (blockIdx.y * blockDim.y + threadIdx.y) * g.nx + blockIdx.x * blockDim.x + threadIdx.x;
    auto *in = static_cast<const float *>(g.in), *speed = static_cast<const float *>(g.other);
    auto *out = static_cast<float *>(g.out);
    float column[2 * R + 1];
    for (int i = 1; i <= 2 * R; i++)
        column[i] = in[at + (i - 1 - R) * plane];
#pragma unroll 1
    for (int z = 0; z < g.nz; z++, at += plane) {
        before_reading<C>(h, z);
        for (int i = 0; i < 2 * R; i++)
            column[i] = column[i + 1];
        column[2 * R] = in[at + R * plane];
        float sum = g.weights[0] * column[R];
        for (int i = 1; i <= R; i++)
            sum += g.weights[i] * (column[R - i] + column[R + i] + in[at - i] + in[at + i] +
                                   in[at - i * g.nx] + in[at + i * g.nx]);
        out[at] = 2 * column[R] - out[at] + speed[at] * sum;
        after_writing<C>(h, z);
    }
}
INSTANCES(wave)

/* A D2Q9 lattice Boltzmann step. */
DEVICE lattice(const grid &g, const halo &h)
{
    int at = blockIdx.y * g.nx + blockIdx.x * blockDim.x + threadIdx.x, cells = g.nx * g.ny;
    if (blockIdx.y == 0)
        before_reading<C>(h, blockIdx.x);
    float f[9], density = 0, u = 0, v = 0;
    for (int q = 0; q < 9; q++) {
        int cx = q % 3 - 1, cy = q / 3 - 1;
        f[q] = static_cast<const float *>(g.in)[q * cells + at - cx - cy * g.nx];
        density += f[q];
        u += float(cx) * f[q];
        v += float(cy) * f[q];
    }
    u /= density;
    v /= density;
    for (int q = 0; q < 9; q++) {
        int cx = q % 3 - 1, cy = q / 3 - 1;
        float cu = 3 * (float(cx) * u + float(cy) * v), w = g.weights[cx * cx + cy * cy];
        float balance = w * density * (1 + cu + cu * cu / 2 - 1.5F * (u * u + v * v));
        static_cast<float *>(g.out)[q * cells + at] = f[q] + g.weights[4] * (balance - f[q]);
    }
    if (blockIdx.y == 0)
        after_writing<C>(h, blockIdx.x);
}
INSTANCES(lattice)

/* A tiled stencil that uses all the shared memory that a kernel may declare. */
DEVICE tiled(const grid &g, const halo &h)
{
    __shared__ double tile[3][32][64];
    int x = threadIdx.x + 1, y = threadIdx.y + 1;
    size_t at = size_t(blockIdx.y * 30 + y) * g.nx + blockIdx.x * 62 + x;
#pragma unroll 1
    for (int z = 0; z < g.nz; z++, at += size_t(g.nx) * g.ny) {
        before_reading<C>(h, z);
        tile[z % 3][y][x] = static_cast<const double *>(g.in)[at];
        __syncthreads();
        auto &middle = tile[(z + 2) % 3];
        static_cast<double *>(g.out)[at] = middle[y][x - 1] + middle[y][x + 1] + middle[y - 1][x] +
                                           middle[y + 1][x] + tile[z % 3][y][x] +
                                           tile[(z + 1) % 3][y][x] - 6 * middle[y][x];
        after_writing<C>(h, z);
    }
}
INSTANCES(tiled)

/* A sparse matrix-vector product in a grid-stride loop, with a dot product live across the calls.
 */
DEVICE sparse(const grid &g, const halo &h)
{
    auto *x = static_cast<const double *>(g.in), *values = static_cast<const double *>(g.other);
    double dot = 0;
    for (int chunk = blockIdx.x; chunk < g.ny; chunk += gridDim.x) {
        int row = chunk * blockDim.x + threadIdx.x;
        before_reading<C>(h, chunk);
        double sum = 0;
        for (int i = g.index[row]; i < g.index[row + 1]; i++)
            sum += values[i] * x[g.index[g.nx + i]];
        static_cast<double *>(g.out)[row + 1] = sum;
        dot += sum * x[row];
        after_writing<C>(h, chunk);
    }
    atomicAdd(static_cast<double *>(g.out), dot);
}
INSTANCES(sparse)

/* Shallow water with Rusanov fluxes. The state of the cell before is live across the calls. */
DEVICE shallow(const grid &g, const halo &h)
{
    auto *in = static_cast<const double3 *>(g.in);
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    double3 left = in[at], last = {0, 0, 0};
#pragma unroll 1
    for (int y = 0; y < g.ny; y++, at += g.nx) {
        before_reading<C>(h, y);
        double3 right = in[at + g.nx];
        double ul = left.y / left.x, ur = right.y / right.x;
        double speed = fmax(fabs(ul) + sqrt(9.81 * left.x), fabs(ur) + sqrt(9.81 * right.x));
        double3 flux = {left.y + right.y - speed * (right.x - left.x),
                        left.y * ul + right.y * ur + 4.9 * (left.x * left.x + right.x * right.x) -
                            speed * (right.y - left.y),
                        left.z * ul + right.z * ur - speed * (right.z - left.z)};
        static_cast<double3 *>(g.out)[at] = {left.x - g.weights[0] * (flux.x - last.x),
                                             left.y - g.weights[0] * (flux.y - last.y),
                                             left.z - g.weights[0] * (flux.z - last.z)};
        after_writing<C>(h, y);
        left = right;
        last = flux;
    }
}
INSTANCES(shallow)

/* A matrix product whose panels arrive one by one. A 4 x 4 tile of sums is live across the calls.
 */
DEVICE panels(const grid &g, const halo &h)
{
    float sums[4][4] = {};
    auto *a = static_cast<const float4 *>(g.in) + blockIdx.y * blockDim.y + threadIdx.y;
    auto *b = static_cast<const float4 *>(g.other) + blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
    for (int panel = 0; panel < g.nz; panel++) {
        before_reading<C>(h, panel);
        for (int k = 0; k < 4; k++, a += g.ny, b += g.nx) {
            float4 u = *a, v = *b;
            float us[4] = {u.x, u.y, u.z, u.w}, vs[4] = {v.x, v.y, v.z, v.w};
            for (int i = 0; i < 16; i++)
                sums[i / 4][i % 4] += us[i / 4] * vs[i % 4];
        }
        after_writing<C>(h, panel);
    }
    for (int i = 0; i < 4; i++)
        static_cast<float4 *>(g.out)[(threadIdx.y * 4 + i) * g.nx + threadIdx.x] = {
            sums[i][0], sums[i][1], sums[i][2], sums[i][3]};
}
INSTANCES(panels)

/* Gathers each neighbour's cells by an index list. The Prequests come from device memory. */
DEVICE gather(const grid &g, const halo &h)
{
#pragma unroll 1
    for (int neighbour = 0; neighbour < g.nz; neighbour++) {
        halo own = h;
        own.send = h.all[2 * neighbour];
        own.receive = h.all[2 * neighbour + 1];
        int at = (neighbour * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
        before_reading<C>(own, blockIdx.x);
        static_cast<double *>(g.out)[at] = static_cast<const double *>(g.in)[g.index[at]];
        after_writing<C>(own, blockIdx.x);
    }
}
INSTANCES(gather)

/* A persistent 1-D solver that swaps two fields in every step. */
DEVICE persistent(const grid &g, const halo &h)
{
    auto *in = (double *)g.in, *out = static_cast<double *>(g.out);
    int at = blockIdx.x * blockDim.x + threadIdx.x + 1;
    double change = 0;
#pragma unroll 1
    for (int step = 0; step < g.nz; step++) {
        before_reading<C>(h, blockIdx.x);
        double value = in[at] + g.weights[0] * (in[at - 1] - 2 * in[at] + in[at + 1]);
        change += fabs(value - in[at]);
        out[at] = value;
        after_writing<C>(h, blockIdx.x);
        __syncthreads();
        double *swap = in;
        in = out;
        out = swap;
    }
    out[at] = change;
}
INSTANCES(persistent)
