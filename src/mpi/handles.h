/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Maps an MPI_Request to a partix request.
 *
 * The MPI_Request is a token: a persistent request of the MPI library that is never started. So it
 * converts to a Fortran integer, and the library skips it in an array.
 *
 * The table uses open addressing and never removes a key, so look-ups need no lock. It stays small
 * because MPI libraries reuse their handles.
 */
#ifndef PARTIX_MPI_HANDLES_H
#define PARTIX_MPI_HANDLES_H

#include <stdatomic.h>

#include <partix.h>

struct handle_slot {
    _Atomic uintptr_t token;      /* 0 in a slot that was never used */
    _Atomic MPIX_Request request; /* null once freed: the token may now be an ordinary request */
};

struct handle_table {
    size_t mask;
    struct handle_slot *slots;
    struct handle_table *older; /* kept, because a look-up may still be reading it */
};

extern __attribute__((visibility("hidden"))) struct handle_table *_Atomic handle_table;

static inline size_t handle_hash(uintptr_t token)
{
    return (size_t)((token * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

/* MPIX_REQUEST_NULL for any handle that is not a token. Whoever holds a handle has synchronised
 * with its creation, so the slots need no ordering of their own. */
static inline MPIX_Request handle_find(MPI_Request handle)
{
    /* Pairs with the release in grow(), for the copied slots. */
    const struct handle_table *table = atomic_load_explicit(&handle_table, memory_order_acquire);
    for (size_t i = handle_hash((uintptr_t)handle);; i++) {
        const struct handle_slot *slot = &table->slots[i & table->mask];
        uintptr_t token = atomic_load_explicit(&slot->token, memory_order_relaxed);
        if (__builtin_expect(token == (uintptr_t)handle, 1))
            return atomic_load_explicit(&slot->request, memory_order_relaxed);
        if (token == 0)
            return MPIX_REQUEST_NULL;
    }
}

/* Leaves a null pointer for the MPI library to report. */
static inline MPIX_Request handle_find_at(const MPI_Request *handle)
{
    return handle ? handle_find(*handle) : MPIX_REQUEST_NULL;
}

/* Makes a token for a request. Returns an MPI error code that has been raised. */
int handle_create(MPIX_Request request, MPI_Comm comm, MPI_Request *handle);

/* Frees the token alone. */
int handle_free(MPI_Request *handle);

#endif
