/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Runs a kernel on its stream's thread. Each of the kernel's threads is a coroutine, which gives
 * way at barriers and, at random, before atomic accesses.
 */
#include "emulator.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

enum {
    MAX_THREADS = 1024,
    RESIDENT_BLOCKS = MULTIPROCESSORS, /* of one kernel; the others wait for one to finish */
    STACK_BYTES = (64 << 10) + 320,    /* spreads the stacks over the cache's sets */
    PATIENT_PASSES = 16,               /* without a store, after which the kernel is spinning */
    LONGEST_DELAY = 64,                /* passes */
    SHARED_BYTES = 48 << 10,
    NAP_NS = 30000
};

typedef void *registers[5];

struct thread {
    struct thread *next;
    registers saved;
    struct place place;
    struct block *block;
    unsigned rank;
    unsigned delay; /* passes to sit out */
    uint64_t offered;
};

/* Threads that have returned no longer count. */
struct barrier {
    struct thread *waiters;
    unsigned waiting, members;
};

struct block {
    struct block *next;
    struct thread *ready, *deferred;
    struct barrier all, warps[MAX_THREADS / WARP_THREADS];
    char *stacks;
    unsigned created;
    int votes, last_votes; /* at the barrier that counts them, and at the one before */
    _Alignas(16) char shared[SHARED_BYTES];
    struct thread threads[MAX_THREADS];
};

#define LOCAL static __thread __attribute__((tls_model("initial-exec")))

__thread const struct place *emulator_place;
LOCAL struct thread *self;
LOCAL registers scheduler;
LOCAL struct block *spare_blocks;
LOCAL struct barrier whole_grid;
LOCAL unsigned quiet_passes;
LOCAL uint64_t random_state;

static atomic_uint blocks_on_gpu;

static unsigned draw(unsigned bound)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(random_state >> 33) % bound;
}

static void nap(void)
{
    nanosleep(&(struct timespec){0, NAP_NS}, NULL);
}

/* swapcontext makes a system call, which would be most of a kernel's time. */
__attribute__((noinline, no_sanitize_address)) static void restore(registers to)
{
    __builtin_longjmp(to, 1);
}

__attribute__((noinline, no_sanitize_address)) static void transfer(registers from, registers to)
{
    if (!__builtin_setjmp(from))
        restore(to);
}

static void push(struct thread **list, struct thread *thread)
{
    thread->next = *list;
    *list = thread;
}

/* Runs the block's next ready thread, or else the scheduler. */
static void give_way(registers from, struct block *block)
{
    self = block->ready;
    if (self) {
        block->ready = self->next;
        emulator_place = &self->place;
    }
    transfer(from, self ? self->saved : scheduler);
}

static void open_if_complete(struct barrier *barrier)
{
    if (barrier->waiting < barrier->members)
        return;
    for (struct thread *thread; (thread = barrier->waiters);) {
        barrier->waiters = thread->next;
        push(&thread->block->ready, thread);
    }
    barrier->waiting = 0;
}

static void wait_at(struct barrier *barrier)
{
    push(&barrier->waiters, self);
    barrier->waiting++;
    open_if_complete(barrier);
    give_way(self->saved, self->block);
}

static void leave(struct barrier *barrier)
{
    barrier->members--;
    open_if_complete(barrier);
}

static struct barrier *own_warp(void)
{
    return &self->block->warps[self->rank / WARP_THREADS];
}

void *emulator_shared(size_t size)
{
    REQUIRE(size <= SHARED_BYTES, "a kernel declares %zu bytes of shared memory", size);
    return self->block->shared;
}

void emulator_sync_block(void)
{
    wait_at(&self->block->all);
}

void emulator_sync_warp(unsigned mask)
{
    REQUIRE((unsigned)__builtin_popcount(mask) == own_warp()->members,
            "the mask %#x is not that of the warp's running threads", mask);
    wait_at(own_warp());
}

void emulator_sync_grid(void)
{
    wait_at(&whole_grid);
}

uint64_t emulator_shuffle(unsigned mask, uint64_t value, unsigned lane)
{
    self->offered = value;
    emulator_sync_warp(mask);
    value = self->block->threads[self->rank - self->rank % WARP_THREADS + lane].offered;
    wait_at(own_warp());
    return value;
}

unsigned emulator_ballot(unsigned mask, bool vote)
{
    unsigned votes = 0;
    self->offered = vote;
    emulator_sync_warp(mask);
    const struct thread *first = self - self->rank % WARP_THREADS;
    for (unsigned lane = 0; lane < own_warp()->members; lane++)
        votes |= (unsigned)first[lane].offered << lane;
    wait_at(own_warp());
    return votes;
}

int emulator_count_block(bool vote)
{
    struct block *block = self->block;
    block->votes += vote;
    if (block->all.waiting + 1 == block->all.members) {
        block->last_votes = block->votes;
        block->votes = 0;
    }
    emulator_sync_block();
    return block->last_votes;
}

/* Its low 20 bits are zero at one reading in eight. */
long long emulator_clock(void)
{
    LOCAL long long cycles;
    return cycles += (long long)(1 + draw(8)) << 17;
}

static void defer(unsigned passes)
{
    self->delay = passes;
    push(&self->block->deferred, self);
    give_way(self->saved, self->block);
}

void emulator_lag(void)
{
    if (draw(8) == 0)
        defer(draw(LONGEST_DELAY));
}

void emulator_access(const void *word, enum access access)
{
    enum region_kind kind = region_at(word).kind;
    REQUIRE(kind != REGION_PAGEABLE, "a kernel uses %p, which is not mapped for the device", word);
    REQUIRE(kind != REGION_PINNED || access != ACCESS_UPDATE,
            "a kernel updates %p in host memory, which is not atomic", word);
    if (draw(64) == 0)
        emulator_lag();
    else if (draw(4) == 0)
        defer(0);
    if (access != ACCESS_LOAD)
        quiet_passes = 0;
}

static void thread_main(void)
{
    transfer(self->saved, scheduler);
    for (;;) {
        const struct launch *launch = self->place.launch;
        if (self->rank == 1)
            emulator_lag();
        launch->run(launch->arguments);
        leave(own_warp());
        leave(&self->block->all);
        leave(&whole_grid);
        give_way(self->saved, self->block);
    }
}

__attribute__((noinline, no_sanitize_address)) static void create_thread(struct block *block)
{
    ucontext_t context;
    self = &block->threads[block->created];
    self->block = block;
    self->rank = block->created++;
    getcontext(&context);
    context.uc_stack.ss_sp = block->stacks + (size_t)self->rank * STACK_BYTES;
    context.uc_stack.ss_size = STACK_BYTES;
    context.uc_link = NULL;
    makecontext(&context, thread_main, 0);
    if (!__builtin_setjmp(scheduler))
        setcontext(&context);
}

static struct block *new_block(void)
{
    const size_t size = (size_t)MAX_THREADS * STACK_BYTES;
    struct block *block = calloc(1, sizeof *block);
    char *stacks = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(block && stacks != MAP_FAILED, "out of memory for a block");
    madvise(stacks, size, MADV_NOHUGEPAGE);
    block->stacks = stacks;
    return block;
}

static unsigned volume(dim3 size)
{
    return size.x * size.y * size.z;
}

static uint3 coordinates(unsigned rank, dim3 size)
{
    return (uint3){rank % size.x, rank / size.x % size.y, rank / size.x / size.y};
}

static struct block *start_block(const struct launch *launch, unsigned index)
{
    struct block *block = spare_blocks ? spare_blocks : new_block();
    spare_blocks = block->next;
    block->all.members = volume(launch->block);
    while (block->created < block->all.members)
        create_thread(block);
    struct place place = {.block = coordinates(index, launch->grid), .launch = launch};
    for (unsigned rank = 0; rank < block->all.members; rank++) {
        place.thread = coordinates(rank, launch->block);
        block->threads[rank].place = place;
        block->warps[rank / WARP_THREADS].members++;
        push(&block->ready, &block->threads[rank]);
    }
    return block;
}

static void wake_deferred(struct block *block)
{
    struct thread *rest = block->deferred;
    block->deferred = NULL;
    for (struct thread *thread; (thread = rest);) {
        rest = thread->next;
        push(thread->delay ? &block->deferred : &block->ready, thread);
        thread->delay -= thread->delay > 0;
    }
}

/* Gives each block a turn, and returns how many finished. */
static unsigned run_pass(struct block **resident)
{
    unsigned finished = 0;
    for (struct block *block; (block = *resident);) {
        wake_deferred(block);
        REQUIRE(block->ready || block->deferred || whole_grid.waiting,
                "a block's threads wait at different barriers");
        if (block->ready)
            give_way(scheduler, block);
        if (block->all.members) {
            resident = &block->next;
            continue;
        }
        *resident = block->next;
        block->next = spare_blocks;
        spare_blocks = block;
        finished++;
    }
    return finished;
}

void grid_run(const struct launch *launch)
{
    unsigned blocks = volume(launch->grid), threads = volume(launch->block);
    REQUIRE(blocks > 0 && threads > 0 && threads <= MAX_THREADS, "a launch of %u x %u threads",
            blocks, threads);
    if (!random_state)
        random_state = (uintptr_t)launch;

    /* Some kernels start late, and none on a full GPU. */
    for (unsigned naps = draw(16) == 0 ? draw(16) : 0; naps > 0; naps--)
        nap();
    while (blocks_on_gpu >= MULTIPROCESSORS * BLOCKS_EACH)
        nap();
    blocks_on_gpu += blocks;
    regions_count_kernel(1);

    whole_grid.members = blocks * threads;
    struct block *resident = NULL;
    for (unsigned started = 0, finished = 0; finished < blocks;) {
        if (started < blocks && started - finished < RESIDENT_BLOCKS) {
            struct block *block = start_block(launch, started++);
            block->next = resident;
            resident = block;
            quiet_passes = 0;
        }
        finished += run_pass(&resident);
        if (++quiet_passes > PATIENT_PASSES && quiet_passes % 4 == 0)
            nap();
    }
    regions_count_kernel(-1);
    blocks_on_gpu -= blocks;
}
