/* SPDX-License-Identifier: BSD-3-Clause */
/* Included before a CUDA source, this lets the host's C++ compiler build it for the emulator. All
 * of partix's device code is then in use, except for the PTX of its atomic operations. */
#ifndef PARTIX_CUDA_EMULATOR_DIALECT_DIALECT_H
#define PARTIX_CUDA_EMULATOR_DIALECT_DIALECT_H

#include "emulator.h"

#include <cstdio>
#include <cstdlib>
#include <mpi.h>
#include <tuple>
#include <type_traits>
#include <utility>

#undef __grid_constant__
#undef __launch_bounds__
#define __grid_constant__
#define __launch_bounds__(...)

/* "__shared__ type name;" is rewritten as this. A kernel may have one such variable. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration. */
#define SHARED(type, name) auto &name = *static_cast<type *>(emulator_shared(sizeof(type)))

#define threadIdx (emulator_place->thread)
#define blockIdx (emulator_place->block)
#define blockDim (emulator_place->launch->block)
#define gridDim (emulator_place->launch->grid)
#define warpSize int(WARP_THREADS)
#define clock64 emulator_clock
#define __syncthreads emulator_sync_block
#define __syncwarp emulator_sync_warp
#define __shfl_sync emulator_shuffle
#define __ballot_sync emulator_ballot
#define __syncthreads_count emulator_count_block

template <typename A, typename B> std::common_type_t<A, B> min(A a, B b)
{
    return b < a ? b : a;
}

template <typename A, typename B> std::common_type_t<A, B> max(A a, B b)
{
    return a < b ? b : a;
}

template <typename T> T atomicAdd(T *word, std::common_type_t<T> value)
{
    emulator_access(word, ACCESS_UPDATE);
    return __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
}

/* kernel<<<grid, block, 0, stream>>>(a, b) is rewritten as kernel % chevrons(...)(a, b). */
struct chevrons {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;

    chevrons(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr)
        : grid(grid), block(block), shared_bytes(shared_bytes), stream(stream)
    {
    }

    template <typename... Arguments> auto operator()(Arguments... arguments) const
    {
        return std::make_pair(*this, std::make_tuple(arguments...));
    }
};

template <typename... Parameters, typename Arguments>
void operator%(void (*kernel)(Parameters...), const std::pair<chevrons, Arguments> &call)
{
    const chevrons &shape = call.first;
    REQUIRE(shape.shared_bytes == 0, "dynamic shared memory is not modelled");
    auto body = [kernel, arguments = call.second] { std::apply(kernel, arguments); };
    auto run = [](const void *copy) { (*static_cast<const decltype(body) *>(copy))(); };
    const launch whole = {run, &body, sizeof body, shape.grid, shape.block};
    emulator_launch(reinterpret_cast<const void *>(kernel), &whole, shape.stream);
}

template <typename... Parameters>
std::tuple<Parameters...> values_for(void (*)(Parameters...), void **arguments)
{
    auto next = [&] { return *arguments++; };
    return {*static_cast<Parameters *>(next())...};
}

template <typename Kernel>
cudaError_t cudaLaunchCooperativeKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream)
{
    if (grid.x * grid.y * grid.z > MULTIPROCESSORS)
        return cudaErrorCooperativeLaunchTooLarge;
    kernel %
        std::make_pair(chevrons(grid, block, shared_bytes, stream), values_for(kernel, arguments));
    return cudaSuccess;
}

template <typename... Parameters>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void (*)(Parameters...), int,
                                                          size_t)
{
    *blocks = 1;
    return cudaSuccess;
}

template <typename... Parameters>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, void (*kernel)(Parameters...))
{
    *attributes = {};
    emulator_load(reinterpret_cast<const void *>(kernel));
    return cudaSuccess;
}

#define __CUDACC__
#define __CUDA_ARCH__ 900
#define PARTIX_EMULATOR
#include <partix/detail/compiler.h>

/* The host's atomic operations, each announced to the emulator. */
#define __atomic_load_n(word, ...)                                                                 \
    (emulator_access(word, ACCESS_LOAD), __atomic_load_n(word, __VA_ARGS__))
#define __atomic_store_n(word, ...)                                                                \
    (emulator_access(word, ACCESS_STORE), __atomic_store_n(word, __VA_ARGS__))
#define __atomic_fetch_add(word, ...)                                                              \
    (emulator_access(word, ACCESS_UPDATE), __atomic_fetch_add(word, __VA_ARGS__))
#define __atomic_compare_exchange_n(word, ...)                                                     \
    (emulator_access(word, ACCESS_UPDATE), __atomic_compare_exchange_n(word, __VA_ARGS__))
#include <partix/detail/atomics.h>
#undef __atomic_load_n
#undef __atomic_store_n
#undef __atomic_fetch_add
#undef __atomic_compare_exchange_n
#include <partix/detail/copy.h>

/* Both ends of each copy must be mapped for the device. A straggler shows a missing barrier. */
static inline void check_copy(const partix_buffer *to, const partix_buffer *from, uint64_t begin,
                              uint32_t bytes, partix_team team)
{
    for (const partix_buffer *buffer : {to, from}) {
        if (bytes == 0 || !partix_leads(team))
            break;
        if (buffer->layout)
            emulator_access(buffer->layout, ACCESS_LOAD);
        for (uint64_t position : {begin, begin + bytes - 1})
            emulator_access(buffer->base +
                                (buffer->layout
                                     ? partix_layout_locate(buffer->layout, position).offset
                                     : int64_t(position)),
                            ACCESS_LOAD);
    }
    if (partix_team_rank(team) == 1)
        emulator_lag();
}

template <partix_copy_fn copy>
static void checked(const partix_view *view, uint32_t task, partix_team team)
{
    const partix_job *job = partix_task_job(view, task);
    check_copy(&job->to, &job->from, partix_task_begin(job, task),
               partix_task_bytes(job, task, team), team);
    copy(view, task, team);
}
#define partix_copy_narrow checked<partix_copy_narrow>

#endif
