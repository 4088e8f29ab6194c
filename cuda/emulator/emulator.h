/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An emulator for the CUDA driver and runtime on host memory and host threads, for tests only.
 *
 * It is as unhelpful as CUDA may be, and aborts on what CUDA forbids. It cannot show what depends
 * on a GPU's memory model, on its compiler, or on where the real driver differs from its manual.
 */
#ifndef PARTIX_CUDA_EMULATOR_EMULATOR_H
#define PARTIX_CUDA_EMULATOR_EMULATOR_H

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MULTIPROCESSORS = 32, BLOCKS_EACH = 8, WARP_THREADS = 32 };

#define REQUIRE(condition, ...) ((condition) ? (void)0 : emulator_abort(__VA_ARGS__))
__attribute__((noreturn, format(printf, 1, 2))) void emulator_abort(const char *format, ...);

/* ---- context.c: what every call goes through ---- */

/* The environment describes the machine:
 *
 *   EMULATOR_GPUS    A letter for each visible device, which is its identity; the default is "a".
 *                    '-' is prohibited, and 'V' has compute capability 7.0. The devices share their
 *                    multiprocessors.
 *   EMULATOR_PEERS   How different devices are linked: "none" (the default), "access", "atomics",
 *                    or "lossy", which claims atomics but drops what kernels write. */
enum peering { PEERS_NONE, PEERS_ACCESS, PEERS_ATOMICS, PEERS_LOSSY };
enum peering context_peering(char identity); /* of the current device with that one */
char context_identity(CUcontext context);
bool context_finishes_copies(void); /* CU_CTX_SYNC_MEMOPS */
void context_bind(void);
CUcontext context_current(void);
int emulator_contexts(void); /* how many have been created */

/* Runs the library's latest carry kernel once more, as blocks do that are scheduled late. */
void emulator_copy_late(CUstream stream);

/* A call holds the driver's one lock. A stalling call first waits for all streams, and so keeps
 * every other thread out of the driver for as long as a kernel spins. CUDA's manual lets an
 * allocation stall too. An H200's do not, and with EMULATOR_QUICK_ALLOCATIONS set neither do these.
 * All but plain calls invalidate a capture, unless the thread's mode is relaxed. */
enum call_kind { CALL_PLAIN, CALL_QUERYING, CALL_ALLOCATING, CALL_STALLING };
void call_begin(const char *name, enum call_kind kind);
void call_end(void);

/* ---- memory.c ---- */

enum region_kind {
    REGION_PAGEABLE,
    REGION_PINNED,
    REGION_MANAGED,
    REGION_DEVICE,
    REGION_POOL,
    REGION_IMPORTED
};

struct region {
    enum region_kind kind;
    char *base;
    char *alias; /* where the copy engine reaches it */
    size_t size;
    int fd, opens;
    uint64_t inode;
    CUcontext context;
    bool finishes_copies; /* CU_POINTER_ATTRIBUTE_SYNC_MEMOPS */
};

struct region region_at(const void *address);
void *region_allocate(enum region_kind kind, size_t size);
void region_free(void *base);

/* How many allocations this process has open of others', and how many it has freed while another
 * had them open. CUDA leaves the latter undefined, though its drivers put up with it. */
int emulator_imports(void);
int emulator_frees_while_open(void);

/* Where the copy engine finds these bytes, which lie in one region. */
char *region_reach(const void *address, size_t size);

/* Device memory faults, except while a kernel runs. */
void regions_count_kernel(int change);

/* ---- count.c ---- */

long emulator_calls(void); /* of the driver and the runtime, by this thread so far */

/* ---- copy.c ---- */

/* cudaMemcpy and cudaMemset. Wherever CUDA's manual allows it, they return long before the bytes
 * have moved. The last waits for such calls. */
CUresult copies_memcpy(void *to, const void *from, size_t size);
CUresult copies_memset(void *address, unsigned char value, size_t size);
void copies_finish_early_ones(void);

/* ---- grid.c: kernels ---- */

struct launch {
    void (*run)(const void *arguments);
    const void *arguments;
    size_t size;
    dim3 grid, block;
};

struct place {
    uint3 thread, block;
    const struct launch *launch;
};

extern __thread const struct place *emulator_place __attribute__((tls_model("initial-exec")));

void grid_run(const struct launch *launch);

/* For a kernel's threads. */
enum access { ACCESS_LOAD, ACCESS_STORE, ACCESS_UPDATE };
void emulator_access(const void *word, enum access access);
void emulator_lag(void); /* at times, falls far behind the other threads and the host */
void emulator_sync_block(void);
void emulator_sync_warp(unsigned mask);
void emulator_sync_grid(void);
void *emulator_shared(size_t size);
unsigned emulator_ballot(unsigned mask, bool vote);
int emulator_count_block(bool vote);
uint64_t emulator_shuffle(unsigned mask, uint64_t value, unsigned lane);
long long emulator_clock(void);

/* ---- stream.c ---- */

/* Queues or captures `run`, with a copy of the data. */
void stream_submit(CUstream stream, void (*run)(const void *data), const void *data, size_t size);
void stream_launch(CUstream stream, const struct launch *launch);
void graph_add_launch(CUgraph graph, const CUgraphNode *after, size_t count,
                      const struct launch *launch, CUgraphNode *node);

/* As a kernel's fault does: later launches are dropped, and cuStreamQuery says why. */
void emulator_fault(void);
void streams_drain(void);
bool streams_capturing(void);

/* ---- runtime.c ---- */

/* The first use of a kernel loads it, which stalls. */
void emulator_load(const void *kernel);
void emulator_launch(const void *kernel, const struct launch *launch, cudaStream_t stream);

/* Newer than the oldest headers. */
#if CUDA_VERSION < 12010
CUresult cuCtxSetFlags(unsigned flags);
#endif
#if CUDA_VERSION < 12050
CUresult cuCtxRecordEvent(CUcontext hCtx, CUevent hEvent);
#endif

/* ---- module.cpp: the library's own kernels ---- */

struct CUfunc_st {
    const char *name;
    void (*run)(const void *argument);
    size_t size;
};

CUfunction module_function(const char *name);

#ifdef __cplusplus
}
#endif

#endif
