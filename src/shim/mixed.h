/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An array of requests that may hold both partix's ("ours") and the MPI library's ("ordinary").
 *
 * partix and the library each get an array of the full length, in which the other's requests are
 * null or inactive. Indices therefore need no translation.
 */
#ifndef PARTIX_SHIM_MIXED_H
#define PARTIX_SHIM_MIXED_H

#include <stdlib.h>

#include "shim/handles.h"
#include "shim/library.h"

enum { MIXED_ON_STACK = 512 };

struct mixed {
    int count;
    MPI_Request *handles; /* the user's array, which the MPI library gets */
    MPIX_Request *ours;   /* null where the handle is not partix's */
    bool has_ordinary;
    MPIX_Request on_stack[MIXED_ON_STACK]; /* storage for `ours`, if it fits */
};

/* False for bad arguments too, which the MPI library then reports. */
static inline bool any_is_ours(int count, const MPI_Request handles[])
{
    for (int i = 0; handles && i < count; i++)
        if (handle_find(handles[i]))
            return true;
    return false;
}

/* On failure, calls the error handler and returns the MPI code. On success, call mixed_close. */
static inline int mixed_open(struct mixed *mixed, int count, MPI_Request handles[])
{
    mixed->count = count;
    mixed->handles = handles;
    mixed->has_ordinary = false;
    mixed->ours =
        count <= MIXED_ON_STACK ? mixed->on_stack : calloc((size_t)count, sizeof(MPIX_Request));
    if (!mixed->ours)
        return raise_out_of_memory(MPI_COMM_SELF);
    for (int i = 0; i < count; i++) {
        mixed->ours[i] = handle_find(handles[i]);
        mixed->has_ordinary |= !mixed->ours[i] && handles[i] != MPI_REQUEST_NULL;
    }
    return MPI_SUCCESS;
}

/* Returns `code`. */
static inline int mixed_close(struct mixed *mixed, int code)
{
    if (mixed->ours != mixed->on_stack)
        free(mixed->ours);
    return code;
}

static inline MPI_Status *status_at(MPI_Status *statuses, int index)
{
    return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[index];
}

static inline MPI_Status *statuses_from(MPI_Status *statuses, int index)
{
    /* Volatile, or gcc takes MPICH's MPI_STATUSES_IGNORE for an empty array and warns. */
    MPI_Status *volatile rest = statuses == MPI_STATUSES_IGNORE ? statuses : &statuses[index];
    return rest;
}

static inline void set_error(MPI_Status *statuses, int index, int code)
{
    if (statuses != MPI_STATUSES_IGNORE)
        statuses[index].MPI_ERROR = code;
}

/* Sets `flag` if all of partix's requests could be completed now. If one has failed, returns
 * MPI_ERR_IN_STATUS, with MPI_ERR_PENDING in every other status. */
int mixed_ours_are_done(const struct mixed *mixed, int *flag, MPI_Status *statuses);

#endif
