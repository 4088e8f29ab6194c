/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Maps an MPI_Request to a partix request.
 *
 * The MPI_Request that the program gets is a token: a persistent request of the MPI library that is
 * never started. A token therefore converts to a Fortran integer, and the library skips it in an
 * array of requests.
 *
 * The table uses open addressing and never removes a key, so look-ups need no lock. The table stays
 * small because MPI libraries reuse their handles.
 */
#ifndef PARTIX_SHIM_HANDLES_H
#define PARTIX_SHIM_HANDLES_H

#include <stdatomic.h>

#include <partix.h>

struct handle_slot {
    _Atomic uintptr_t token;      /* 0 in a slot that was never used */
    _Atomic MPIX_Request request; /* null once freed: the token may now be an ordinary request */
    atomic_bool persistent; /* an ordinary request that has been started; MPI has no query for it */
};

struct handle_table {
    size_t mask; /* the number of slots, less 1 */
    struct handle_slot *slots;
    struct handle_table *older; /* never freed, because a look-up may still be reading it */
};

extern __attribute__((visibility("hidden"))) struct handle_table *_Atomic handle_table;

/* A direct-mapped cache in front of the table, checked with one comparison. A program may mark
 * thousands of partitions a round at a few nanoseconds each. A token whose cache entry is occupied
 * is only in the table. */
enum { HANDLE_CACHE_SIZE = 1024 };
struct handle_cache {
    _Atomic MPI_Request tokens[HANDLE_CACHE_SIZE];
    _Atomic MPIX_Request requests[HANDLE_CACHE_SIZE];
};

extern __attribute__((visibility("hidden"))) struct handle_cache handle_cache;

static inline size_t handle_hash(uintptr_t token)
{
    return (size_t)((token * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

static inline size_t handle_cache_index(MPI_Request handle)
{
    /* An integer handle ends in a serial number. A pointer needs hashing. */
    uintptr_t token = (uintptr_t)handle;
    return (_Generic(handle, int : token, default : handle_hash(token))) % HANDLE_CACHE_SIZE;
}

static inline bool handle_find_cached(MPI_Request handle, MPIX_Request *request)
{
    size_t index = handle_cache_index(handle);
    if (__builtin_expect(
            atomic_load_explicit(&handle_cache.tokens[index], memory_order_relaxed) != handle, 0))
        return false;
    *request = atomic_load_explicit(&handle_cache.requests[index], memory_order_relaxed);
    return true;
}

/* The handle's slot, or NULL. A thread that holds a handle has synchronised with the handle's
 * creation, so relaxed loads of the slot suffice. */
static inline const struct handle_slot *handle_slot(MPI_Request handle)
{
    /* Acquires [handle-table]. */
    const struct handle_table *table = atomic_load_explicit(&handle_table, memory_order_acquire);
    for (size_t i = handle_hash((uintptr_t)handle);; i++) {
        const struct handle_slot *slot = &table->slots[i & table->mask];
        uintptr_t token = atomic_load_explicit(&slot->token, memory_order_relaxed);
        if (__builtin_expect(token == (uintptr_t)handle, 1))
            return slot;
        if (token == 0)
            return NULL;
    }
}

/* MPIX_REQUEST_NULL for any handle that is not a token. */
static inline MPIX_Request handle_find(MPI_Request handle)
{
    const struct handle_slot *slot = handle_slot(handle);
    return slot ? atomic_load_explicit(&slot->request, memory_order_relaxed) : MPIX_REQUEST_NULL;
}

static inline bool handle_is_persistent(MPI_Request handle)
{
    const struct handle_slot *slot = handle_slot(handle);
    return slot && atomic_load_explicit(&slot->persistent, memory_order_relaxed);
}

/* The slow path of handle_set_persistent. Takes a mutex. */
void handle_record_persistent(MPI_Request handle, bool persistent);

/* Call with true when an ordinary request is started, and with false when it is freed. */
static inline void handle_set_persistent(MPI_Request handle, bool persistent)
{
    if (__builtin_expect(handle_is_persistent(handle) != persistent, 0))
        handle_record_persistent(handle, persistent);
}

/* Returns MPIX_REQUEST_NULL for a null pointer, so that the MPI library reports the error. */
static inline MPIX_Request handle_find_at(const MPI_Request *handle)
{
    return handle ? handle_find(*handle) : MPIX_REQUEST_NULL;
}

/* Makes a token for a request. On failure, calls the error handler and returns the MPI code. */
int handle_create(MPIX_Request request, MPI_Comm comm, MPI_Request *handle);

/* Frees the token, but not the partix request that it maps to. */
int handle_free(MPI_Request *handle);

#endif
