/* SPDX-License-Identifier: BSD-3-Clause */
/* Remembers which of the MPI library's requests are persistent, for which MPI has no query. It can
 * forget a request that shares its slot with another. */
#ifndef PARTIX_MPI_PERSISTENT_H
#define PARTIX_MPI_PERSISTENT_H

#include "mpi/handles.h"

enum { PERSISTENT_SLOTS = HANDLE_SEATS };

extern
    __attribute__((visibility("hidden"))) _Atomic MPI_Request persistent_handles[PERSISTENT_SLOTS];

static inline bool persistent_is_noted(MPI_Request handle)
{
    return atomic_load_explicit(&persistent_handles[handle_seat(handle)], memory_order_relaxed) ==
           handle;
}

/* For a request that is being started. It writes only once, so threads share no cache line. */
static inline void persistent_note(MPI_Request handle)
{
    if (!persistent_is_noted(handle))
        atomic_store_explicit(&persistent_handles[handle_seat(handle)], handle,
                              memory_order_relaxed);
}

static inline void persistent_forget(MPI_Request handle)
{
    if (persistent_is_noted(handle))
        atomic_store_explicit(&persistent_handles[handle_seat(handle)], 0, memory_order_relaxed);
}

#endif
