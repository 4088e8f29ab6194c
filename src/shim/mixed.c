/* SPDX-License-Identifier: BSD-3-Clause */
/* Wrappers of the MPI calls that start and complete arrays of requests; see mixed.h. */
#include "shim/mixed.h"

#include "comm/mpi_progress.h"

/* The least time between two passes of drive_ordinary over one array. */
#define DRIVE_INTERVAL_NS 100000

static int first_error(int first, int second)
{
    return first != MPI_SUCCESS ? first : second;
}

static int start_all(struct mixed *mixed)
{
    /* Start partix's requests first and in one call, so that nothing starts if one of them is
     * invalid. Null requests are included, for MPIX_Startall to refuse. */
    int packed = 0;
    for (int i = 0; i < mixed->count; i++)
        if (mixed->ours[i] || mixed->handles[i] == MPI_REQUEST_NULL)
            mixed->ours[packed++] = mixed->ours[i];
    int code = MPIX_Startall(packed, mixed->ours);

    for (int i = 0; mixed->has_ordinary && i < mixed->count && code == MPI_SUCCESS; i++)
        if (!handle_find(mixed->handles[i]))
            code = wrap_MPI_Start(&mixed->handles[i]);
    return code;
}

/* Whether the MPI library can report that a request is complete without changing the request. From
 * MPICH 4.2 on, MPI_Request_get_status cannot: it completes a persistent request, and drops the
 * status. */
#define CAN_QUERY (HAVE_IS_COMPLETE || !HAVE_GET_STATUS_ALL)

/* Whether entry `index` is a request of the MPI library that is not known to be complete. */
static bool ordinary_is_pending(const struct mixed *mixed, int index)
{
    MPI_Request handle = mixed->handles[index];
    if (mixed->ours[index] || handle == MPI_REQUEST_NULL)
        return false;
#if HAVE_IS_COMPLETE
    return !library.MPIX_Request_is_complete(handle);
#else
    int done = false;
    MPI_Status status;
    return !CAN_QUERY ||
           (library.MPI_Request_get_status(handle, &done, &status) == MPI_SUCCESS && !done);
#endif
}

/*
 * Advances the array's ordinary requests without completing them.
 *
 * MPICH advances some requests, such as those of nonblocking I/O, only in a test or wait on them,
 * and a partix request may depend on those. Newer versions also advance them in Request_get_status.
 * Older ones need a Testall together with a request that never completes. That Testall aborts on a
 * finished file request and on a persistent collective, so finished and persistent requests are
 * skipped. Persistent collectives advance without it.
 */
static void drive_ordinary(const struct mixed *mixed)
{
    /* Only repeated tests of one array are paced, so that no array keeps another from its turn. */
    static FAST_THREAD_LOCAL const MPI_Request *last_array;
    static FAST_THREAD_LOCAL uint64_t due;
    MPI_Request pair[2];
    if ((clock_ns() < due && last_array == mixed->handles) || !endless_request_open(&pair[1]))
        return;
    last_array = mixed->handles;
    uint64_t began = clock_ns();
    for (int i = 0; i < mixed->count; i++) {
        MPI_Status statuses[2];
        int done;
        pair[0] = mixed->handles[i];
        if (!handle_is_persistent(pair[0]) && ordinary_is_pending(mixed, i)) {
            if (HAVE_IS_COMPLETE)
                library.MPI_Request_get_status(pair[0], &done, statuses);
            else
                library.MPI_Testall(2, pair, &done, statuses);
            mixed->handles[i] = pair[0];
        }
    }
    endless_request_close(&pair[1]);
    uint64_t now = clock_ns();
    due = now + max_u64(DRIVE_INTERVAL_NS, 4 * (now - began));
}

/* Tests the requests in turn, because a wait on some would not advance the others; see
 * drive_ordinary. */
static int wait_all(const struct mixed *mixed, MPI_Status *statuses)
{
    if (!mixed->has_ordinary)
        return MPIX_Waitall(mixed->count, mixed->ours, statuses);
    static char sentinel;
    MPIX_Request completed = (MPIX_Request)(void *)&sentinel;
    int code = MPI_SUCCESS;
    for (int i = 0, left = mixed->count; left > 0; i = i + 1 < mixed->count ? i + 1 : 0) {
        if (mixed->ours[i] == completed)
            continue;
        int done = false;
        int result = mixed->ours[i]
                         ? MPIX_Test(&mixed->ours[i], &done, status_at(statuses, i))
                         : library.MPI_Test(&mixed->handles[i], &done, status_at(statuses, i));
        if (done || result != MPI_SUCCESS) {
            set_error(statuses, i, result);
            code = first_error(code, result);
            mixed->ours[i] = completed;
            left--;
        }
    }
    return code == MPI_SUCCESS || statuses == MPI_STATUSES_IGNORE ? code : MPI_ERR_IN_STATUS;
}

int mixed_ours_are_done(const struct mixed *mixed, int *flag, MPI_Status *statuses)
{
    *flag = true;
    for (int i = 0; i < mixed->count; i++) {
        int done = true;
        int code = mixed->ours[i]
                       ? MPIX_Request_get_status(mixed->ours[i], &done, MPI_STATUS_IGNORE)
                       : MPI_SUCCESS;
        if (code != MPI_SUCCESS) {
            for (int j = 0; j < mixed->count; j++)
                set_error(statuses, j, j == i ? code : MPI_ERR_PENDING);
            *flag = false;
            return MPI_ERR_IN_STATUS;
        }
        *flag = *flag && done;
    }
    return MPI_SUCCESS;
}

static int test_all(const struct mixed *mixed, int *flag, MPI_Status *statuses)
{
    if (!mixed->has_ordinary || !flag)
        return MPIX_Testall(mixed->count, mixed->ours, flag, statuses);

    /* MPI_Testall must complete all requests or none, so query them before completing any. */
    int code = mixed_ours_are_done(mixed, flag, statuses);
    for (int i = 0; CAN_QUERY && *flag && i < mixed->count; i++)
        *flag = !ordinary_is_pending(mixed, i);
    if (!*flag) {
        if (code == MPI_SUCCESS)
            drive_ordinary(mixed);
        return code;
    }
    code = CAN_QUERY ? library.MPI_Waitall(mixed->count, mixed->handles, statuses)
                     : library.MPI_Testall(mixed->count, mixed->handles, flag, statuses);
    for (int i = 0; *flag && i < mixed->count; i++) {
        if (mixed->ours[i])
            code = first_error(code, MPIX_Wait(&mixed->ours[i], status_at(statuses, i)));
    }
    return code;
}

static int test_any(const struct mixed *mixed, int *index, int *flag, MPI_Status *status)
{
    int code = MPIX_Testany(mixed->count, mixed->ours, index, flag, status);
    if (code != MPI_SUCCESS || !mixed->has_ordinary || *index != MPI_UNDEFINED)
        return code;

    bool ours_are_inactive = *flag;
    code = library.MPI_Testany(mixed->count, mixed->handles, index, flag, status);
    if (*index == MPI_UNDEFINED && !ours_are_inactive)
        *flag = false;
    return code;
}

static int wait_any(const struct mixed *mixed, int *index, MPI_Status *status)
{
    if (!mixed->has_ordinary)
        return MPIX_Waitany(mixed->count, mixed->ours, index, status);

    int flag = false;
    int code = MPI_SUCCESS;
    while (code == MPI_SUCCESS && !flag)
        code = test_any(mixed, index, &flag, status);
    return code;
}

static int test_some(const struct mixed *mixed, int *completed, int indices[], MPI_Status *statuses)
{
    int code = MPIX_Testsome(mixed->count, mixed->ours, completed, indices, statuses);
    if (code != MPI_SUCCESS || !mixed->has_ordinary)
        return code;

    int ours = *completed == MPI_UNDEFINED ? 0 : *completed;
    int theirs = MPI_UNDEFINED;
    code = library.MPI_Testsome(mixed->count, mixed->handles, &theirs, &indices[ours],
                                statuses_from(statuses, ours));
    if (theirs != MPI_UNDEFINED)
        *completed = ours + theirs;
    return code;
}

static int wait_some(const struct mixed *mixed, int *completed, int indices[], MPI_Status *statuses)
{
    if (!mixed->has_ordinary)
        return MPIX_Waitsome(mixed->count, mixed->ours, completed, indices, statuses);

    int code;
    do
        code = test_some(mixed, completed, indices, statuses);
    while (code == MPI_SUCCESS && *completed == 0);
    return code;
}

int wrap_MPI_Startall(int count, MPI_Request requests[])
{
    if (!any_is_ours(count, requests)) {
        for (int i = 0; requests && i < count; i++)
            handle_set_persistent(requests[i], true);
        return library.MPI_Startall(count, requests);
    }
    struct mixed mixed;
    int code = mixed_open(&mixed, count, requests);
    return code != MPI_SUCCESS ? code : mixed_close(&mixed, start_all(&mixed));
}

int wrap_MPI_Waitall(int count, MPI_Request requests[], MPI_Status *statuses)
{
    if (!any_is_ours(count, requests))
        return library.MPI_Waitall(count, requests, statuses);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, requests);
    return code != MPI_SUCCESS ? code : mixed_close(&mixed, wait_all(&mixed, statuses));
}

int wrap_MPI_Testall(int count, MPI_Request requests[], int *flag, MPI_Status *statuses)
{
    if (!any_is_ours(count, requests))
        return library.MPI_Testall(count, requests, flag, statuses);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, requests);
    return code != MPI_SUCCESS ? code : mixed_close(&mixed, test_all(&mixed, flag, statuses));
}

int wrap_MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    if (!any_is_ours(count, requests))
        return library.MPI_Waitany(count, requests, index, status);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, requests);
    return code != MPI_SUCCESS ? code : mixed_close(&mixed, wait_any(&mixed, index, status));
}

int wrap_MPI_Testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status)
{
    if (!any_is_ours(count, requests))
        return library.MPI_Testany(count, requests, index, flag, status);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, requests);
    return code != MPI_SUCCESS ? code : mixed_close(&mixed, test_any(&mixed, index, flag, status));
}

int wrap_MPI_Waitsome(int count, MPI_Request requests[], int *completed, int indices[],
                      MPI_Status *statuses)
{
    if (!any_is_ours(count, requests))
        return library.MPI_Waitsome(count, requests, completed, indices, statuses);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, requests);
    return code != MPI_SUCCESS
               ? code
               : mixed_close(&mixed, wait_some(&mixed, completed, indices, statuses));
}

int wrap_MPI_Testsome(int count, MPI_Request requests[], int *completed, int indices[],
                      MPI_Status *statuses)
{
    if (!any_is_ours(count, requests))
        return library.MPI_Testsome(count, requests, completed, indices, statuses);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, requests);
    return code != MPI_SUCCESS
               ? code
               : mixed_close(&mixed, test_some(&mixed, completed, indices, statuses));
}
