/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Takes the place of the parts of CUB that the scan example uses.
 *
 * These keep to what CUB's manual promises and no more. They go through the temporary storage with
 * no barrier before or after, so a barrier that the caller leaves out can spoil the sums. Threads
 * for which a result is undefined get a wrong one.
 */
#ifndef PARTIX_TEST_EMULATOR_CUB_H
#define PARTIX_TEST_EMULATOR_CUB_H

#include <numeric>

namespace cub
{

enum BlockLoadAlgorithm { BLOCK_LOAD_WARP_TRANSPOSE };
enum BlockStoreAlgorithm { BLOCK_STORE_WARP_TRANSPOSE };
enum BlockScanAlgorithm { BLOCK_SCAN_WARP_SCANS };

template <typename T, int THREADS, int SLOTS> class Collective
{
  public:
    struct TempStorage {
        T slots[SLOTS];
    };

    explicit Collective(TempStorage &storage) : slots(storage.slots), thread(threadIdx.x)
    {
        REQUIRE(blockDim.x == THREADS && blockDim.y * blockDim.z == 1,
                "a CUB class for %d threads in another block", THREADS);
    }

  protected:
    static constexpr unsigned WHOLE_WARP = ~0U;
    static constexpr T UNDEFINED = T(0xbad);
    T *const slots;
    const int thread;

    /* Where a thread's item is when the lanes of each warp take neighbouring ones. */
    int striped(int item) const
    {
        const int lane = thread % WARP_THREADS;
        return (thread - lane) * (SLOTS / THREADS) + item * WARP_THREADS + lane;
    }
};

template <typename T, int THREADS, int ITEMS, BlockLoadAlgorithm>
struct BlockLoad : Collective<T, THREADS, THREADS * ITEMS> {
    using BlockLoad::Collective::Collective;

    void Load(const T *values, T (&items)[ITEMS], int count, T filler)
    {
        for (int i = 0; i < ITEMS; i++) {
            const int at = this->striped(i);
            this->slots[at] = at < count ? values[at] : filler;
        }
        __syncwarp(this->WHOLE_WARP);
        for (int i = 0; i < ITEMS; i++)
            items[i] = this->slots[this->thread * ITEMS + i];
    }
};

template <typename T, int THREADS, int ITEMS, BlockStoreAlgorithm>
struct BlockStore : Collective<T, THREADS, THREADS * ITEMS> {
    using BlockStore::Collective::Collective;

    void Store(T *values, T (&items)[ITEMS], int count)
    {
        for (int i = 0; i < ITEMS; i++)
            this->slots[this->thread * ITEMS + i] = items[i];
        __syncwarp(this->WHOLE_WARP);
        for (int i = 0; i < ITEMS; i++) {
            const int at = this->striped(i);
            if (at < count)
                values[at] = this->slots[at];
        }
    }
};

template <typename T, int THREADS> struct BlockReduce : Collective<T, THREADS, THREADS> {
    using BlockReduce::Collective::Collective;

    T Sum(T value)
    {
        this->slots[this->thread] = value;
        __syncthreads();
        return this->thread == 0 ? std::accumulate(this->slots, this->slots + THREADS, T(0))
                                 : this->UNDEFINED;
    }
};

template <typename T, int THREADS, BlockScanAlgorithm>
struct BlockScan : Collective<T, THREADS, THREADS> {
    using BlockScan::Collective::Collective;

    template <int ITEMS, typename Prefix>
    void InclusiveSum(T (&input)[ITEMS], T (&output)[ITEMS], Prefix &prefix)
    {
        T *const sums = this->slots;
        sums[this->thread] = std::accumulate(input, input + ITEMS, T(0));
        __syncthreads();
        if (this->thread == 0)
            std::exclusive_scan(sums, sums + THREADS, sums,
                                prefix(std::accumulate(sums, sums + THREADS, T(0))));
        __syncthreads();
        T sum = sums[this->thread];
        for (int i = 0; i < ITEMS; i++)
            output[i] = sum += input[i];
    }
};

} // namespace cub

#endif
