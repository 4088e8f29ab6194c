/* SPDX-License-Identifier: BSD-3-Clause */
/* Adds and removes entries of the handle table and its cache. The look-ups are in handles.h. */
#include "shim/handles.h"

#include <pthread.h>
#include <stdlib.h>

#include "shim/library.h"

enum { FIRST_SLOTS = 256 };

static struct handle_slot first_slots[FIRST_SLOTS];
static struct handle_table first_table = {.mask = FIRST_SLOTS - 1, .slots = first_slots};
struct handle_table *_Atomic handle_table = &first_table;
struct handle_cache handle_cache;

static pthread_mutex_t writers = PTHREAD_MUTEX_INITIALIZER;
static size_t used_slots;

/* The slot that holds the token, or else the empty slot where the token would go. */
static struct handle_slot *slot_for(const struct handle_table *table, uintptr_t token)
{
    for (size_t i = handle_hash(token);; i++) {
        struct handle_slot *slot = &table->slots[i & table->mask];
        if (slot->token == token || slot->token == 0)
            return slot;
    }
}

static bool grow(void)
{
    struct handle_table *old = handle_table;
    size_t size = 2 * (old->mask + 1);
    struct handle_table *table = calloc(1, sizeof *table + size * sizeof *table->slots);
    if (!table)
        return false;
    *table = (struct handle_table){size - 1, (struct handle_slot *)(table + 1), old};
    for (size_t i = 0; i <= old->mask; i++)
        if (old->slots[i].token != 0)
            *slot_for(table, old->slots[i].token) = old->slots[i];
    /* Releases [handle-table]: the copied slots. */
    atomic_store_explicit(&handle_table, table, memory_order_release);
    return true;
}

/* The handle's slot, which is added if need be. NULL if memory runs out. */
static struct handle_slot *add_slot(MPI_Request handle)
{
    /* A sparse table lets an ordinary request miss on its first probe. */
    if (used_slots > handle_table->mask / 8 && !grow())
        return NULL;
    struct handle_slot *slot = slot_for(handle_table, (uintptr_t)handle);
    used_slots += slot->token == 0;
    slot->token = (uintptr_t)handle;
    return slot;
}

static bool insert(MPI_Request handle, MPIX_Request request)
{
    size_t index = handle_cache_index(handle);
    pthread_mutex_lock(&writers);
    struct handle_slot *slot = add_slot(handle);
    if (slot)
        slot->request = request;
    if (slot && !handle_cache.tokens[index]) {
        handle_cache.requests[index] = request;
        handle_cache.tokens[index] = handle;
    }
    pthread_mutex_unlock(&writers);
    return slot != NULL;
}

void handle_record_persistent(MPI_Request handle, bool persistent)
{
    pthread_mutex_lock(&writers);
    struct handle_slot *slot = add_slot(handle);
    if (slot)
        slot->persistent = persistent;
    pthread_mutex_unlock(&writers);
}

int handle_create(MPIX_Request request, MPI_Comm comm, MPI_Request *handle)
{
    MPI_Request token;
    int code = PMPI_Recv_init(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &token);
    if (code != MPI_SUCCESS)
        return code;
    if (!insert(token, request)) {
        library.MPI_Request_free(&token);
        return raise_out_of_memory(comm);
    }
    *handle = token;
    return MPI_SUCCESS;
}

int handle_free(MPI_Request *handle)
{
    /* Clear the entries first: once the token is freed, the MPI library may give the same handle to
     * another thread. */
    pthread_mutex_lock(&writers);
    slot_for(handle_table, (uintptr_t)*handle)->request = MPIX_REQUEST_NULL;
    size_t index = handle_cache_index(*handle);
    if (handle_cache.tokens[index] == *handle) {
        handle_cache.tokens[index] = 0;
        handle_cache.requests[index] = MPIX_REQUEST_NULL;
    }
    pthread_mutex_unlock(&writers);
    return library.MPI_Request_free(handle);
}

MPIX_Request wrap_partix_request_from_mpi(MPI_Request request)
{
    return handle_find(request);
}
