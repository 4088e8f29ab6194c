/* SPDX-License-Identifier: BSD-3-Clause */
#include "enqueue/office.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The list only grows, so it is read without the mutex, whose holder may be waiting for CUDA. */
static struct office *_Atomic offices;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct office *newest(void)
{
    /* Acquires [enqueue-office]. */
    return atomic_load_explicit(&offices, memory_order_acquire);
}

static struct office *find(const struct gpu *gpu)
{
    struct office *office = newest();
    while (office && (office->gpu != gpu || office->closed))
        office = office->next;
    return office;
}

static struct office *open_office(struct gpu *gpu, struct failure *failure)
{
    int error = gpu_calls.load_kernels(gpu);
    struct office *office = error ? NULL : malloc(sizeof *office);
    struct mailbox *mailbox = office ? gpu_calls.allocate_pinned(gpu, sizeof *mailbox) : NULL;
    struct mailbox_counters *counters = mailbox ? gpu_calls.allocate(gpu, sizeof *counters) : NULL;
    if (counters) {
        memset(mailbox, 0, sizeof *mailbox);
        error = gpu_calls.upload(gpu, counters, mailbox->ring, sizeof *counters);
    }
    if (counters && !error) {
        *office = (struct office){newest(), gpu, mailbox, counters, 0, false};
        /* Releases [enqueue-office]. */
        atomic_store_explicit(&offices, office, memory_order_release);
        return office;
    }
    *failure = (struct failure){MPI_ERR_NO_MEM, "out of host, pinned or device memory"};
    if (error)
        device_failure(failure, "load partix's kernels", error);
    gpu_calls.release(gpu, counters);
    gpu_calls.release_pinned(gpu, mailbox);
    free(office);
    return NULL;
}

struct office *office_current(struct failure *failure)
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
    struct office *office = find(gpu);
    if (!office) {
        pthread_mutex_lock(&mutex);
        office = find(gpu);
        office = office ? office : open_office(gpu, failure);
        pthread_mutex_unlock(&mutex);
    }
    return office;
}

/* At most one lap, so that a busy stream cannot keep the helper from its other work. */
static bool read_office(struct office *office, void (*heed)(struct envelope *, enum notice_kind))
{
    uint64_t first = office->taken;
    for (; office->taken < first + MAILBOX_SLOTS; office->taken++) {
        /* Acquires [enqueue-notice]. */
        uint64_t notice = partix_acquire(&office->mailbox->ring[office->taken % MAILBOX_SLOTS]);
        if ((notice & 1) != mailbox_lap(office->taken))
            break;
        heed((struct envelope *)(notice & ~(uint64_t)NOTICE_BITS), notice & NOTICE_KINDS);
    }
    if (office->taken == first)
        return false;
    /* Releases [enqueue-slot]. */
    partix_release(&office->mailbox->taken, office->taken);
    return true;
}

bool offices_read(void (*heed)(struct envelope *, enum notice_kind))
{
    bool any = false;
    for (struct office *office = newest(); office; office = office->next)
        any |= !office->closed && read_office(office, heed);
    return any;
}

int offices_fault(void)
{
    int error = 0;
    for (struct office *office = newest(); office && !error; office = office->next)
        error = office->closed ? 0 : gpu_calls.fault(office->gpu);
    return error;
}

void offices_close(void)
{
    for (struct office *office = newest(); office; office = office->next) {
        office->closed = true;
        partix_store(&office->mailbox->taken, INT64_MAX);
    }
}
