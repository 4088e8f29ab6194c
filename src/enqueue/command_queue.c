/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates one command queue for each device, and reads the commands that streams post. */
#include "enqueue/command_queue.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The list only grows, so readers skip the mutex, whose holder may be blocked in a CUDA call. */
static struct command_queue *_Atomic all_queues;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct command_queue *newest(void)
{
    /* Acquires [enqueue-queue]. */
    return atomic_load_explicit(&all_queues, memory_order_acquire);
}

static struct command_queue *find(const struct gpu *gpu)
{
    struct command_queue *commands = newest();
    while (commands && (commands->gpu != gpu || commands->closed))
        commands = commands->next;
    return commands;
}

static struct command_queue *open_command_queue(struct gpu *gpu, struct failure *failure)
{
    int error = gpu_calls.load_kernels(gpu);
    struct command_queue *commands = error ? NULL : malloc(sizeof *commands);
    struct command_ring *ring = commands ? gpu_calls.allocate_pinned(gpu, sizeof *ring) : NULL;
    struct command_ring_counters *counters =
        ring ? gpu_calls.allocate(gpu, sizeof *counters) : NULL;
    if (counters) {
        memset(ring, 0, sizeof *ring);
        error = gpu_calls.upload(gpu, counters, ring->slots, sizeof *counters);
    }
    if (counters && !error) {
        *commands = (struct command_queue){newest(), gpu, ring, counters, 0, false};
        /* Releases [enqueue-queue]. */
        atomic_store_explicit(&all_queues, commands, memory_order_release);
        return commands;
    }
    *failure = (struct failure){MPI_ERR_NO_MEM, "out of host, pinned or device memory"};
    if (error)
        device_failure(failure, "load partix's kernels", error);
    gpu_calls.release(gpu, counters);
    gpu_calls.release_pinned(gpu, ring);
    free(commands);
    return NULL;
}

struct command_queue *command_queue_current(struct failure *failure)
{
    struct gpu *gpu = NULL;
    int error = gpu_calls.current(true, &gpu);
    if (error) {
        device_failure(failure, "use the current device", error);
        return NULL;
    }
    if (!gpu) {
        *failure = (struct failure){MPI_ERR_OTHER, "there is no GPU; partix-info says why"};
        return NULL;
    }
    struct command_queue *commands = find(gpu);
    if (!commands) {
        pthread_mutex_lock(&mutex);
        commands = find(gpu);
        commands = commands ? commands : open_command_queue(gpu, failure);
        pthread_mutex_unlock(&mutex);
    }
    return commands;
}

/* Reads at most one lap of the ring, so that a busy stream cannot keep the helper thread from its
 * other work. */
static bool read_command_queue(struct command_queue *commands,
                               void (*handle)(struct completion_record *, enum command_kind))
{
    uint64_t first = commands->taken;
    for (; commands->taken < first + COMMAND_RING_SLOTS; commands->taken++) {
        /* Acquires [enqueue-command]. */
        uint64_t command =
            partix_acquire(&commands->ring->slots[commands->taken % COMMAND_RING_SLOTS]);
        if ((command & 1) != command_ring_lap(commands->taken))
            break;
        handle((struct completion_record *)(command & ~(uint64_t)COMMAND_BITS),
               command & COMMAND_KINDS);
    }
    if (commands->taken == first)
        return false;
    /* Releases [enqueue-slot]. */
    partix_release(&commands->ring->taken, commands->taken);
    return true;
}

bool command_queues_read(void (*handle)(struct completion_record *, enum command_kind))
{
    bool any = false;
    for (struct command_queue *commands = newest(); commands; commands = commands->next)
        any |= !commands->closed && read_command_queue(commands, handle);
    return any;
}

int command_queues_fault(void)
{
    int error = 0;
    for (struct command_queue *commands = newest(); commands && !error; commands = commands->next)
        error = commands->closed ? 0 : gpu_calls.fault(commands->gpu);
    return error;
}

void command_queues_close(void)
{
    for (struct command_queue *commands = newest(); commands; commands = commands->next) {
        commands->closed = true;
        partix_store(&commands->ring->taken, INT64_MAX);
    }
}
