/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls that start and complete arrays of requests. */
#include "mpi/mixed.h"

static int first_error(int first, int second)
{
    return first != MPI_SUCCESS ? first : second;
}

static int start_all(struct mixed *mixed)
{
    /* Ours go first and together, so that misuse of one of them starts nothing. */
    int packed = 0;
    for (int i = 0; i < mixed->count; i++)
        if (mixed->ours[i] || mixed->handles[i] == MPI_REQUEST_NULL)
            mixed->ours[packed++] = mixed->ours[i];
    int code = MPIX_Startall(packed, mixed->ours);

    for (int i = 0; mixed->has_ordinary && i < mixed->count && code == MPI_SUCCESS; i++)
        if (!handle_find(mixed->handles[i]))
            code = library.MPI_Start(&mixed->handles[i]);
    return code;
}

static int no_status(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int no_release(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int no_cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

/* MPICH drives some requests, such as those of nonblocking I/O, only in a Test or Wait on them, and
 * one of ours may depend on those. So a long wait tests the array now and then, with an incomplete
 * request in place of one of ours. That completes nothing, unless it finds an error. */
static int drive_ordinary(const struct mixed *mixed, MPI_Status *statuses)
{
    static _Thread_local unsigned calls;
    MPI_Request incomplete;
    if (++calls % 4096 != 0 ||
        PMPI_Grequest_start(no_status, no_release, no_cancel, NULL, &incomplete) != MPI_SUCCESS)
        return MPI_SUCCESS;
    int place = 0, done;
    while (!mixed->ours[place])
        place++;
    MPI_Request token = mixed->handles[place];
    mixed->handles[place] = incomplete;
    int code = library.MPI_Testall(mixed->count, mixed->handles, &done, statuses);
    mixed->handles[place] = token;
    PMPI_Grequest_complete(incomplete);
    library.MPI_Request_free(&incomplete);

    for (int i = 0; code != MPI_SUCCESS && i < mixed->count; i++)
        if (mixed->ours[i])
            set_error(statuses, i, MPI_ERR_PENDING);
    return code;
}

static int wait_all(const struct mixed *mixed, MPI_Status *statuses)
{
    if (!mixed->has_ordinary)
        return MPIX_Waitall(mixed->count, mixed->ours, statuses);
    int code, done;
    while ((code = MPIX_Testall(mixed->count, mixed->ours, &done, statuses)) == MPI_SUCCESS &&
           !done) {
        code = drive_ordinary(mixed, statuses);
        if (code != MPI_SUCCESS)
            return code;
    }

    /* The library gets the runs between our requests, or it would overwrite their statuses. */
    for (int first = 0; first < mixed->count;) {
        int end = first;
        while (end < mixed->count && !mixed->ours[end])
            end++;
        if (end > first)
            code = first_error(code, library.MPI_Waitall(end - first, &mixed->handles[first],
                                                         statuses_from(statuses, first)));
        first = end + 1;
    }
    return code;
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

    /* All complete or none does, and only the library's test can be the deciding one. */
    int code = mixed_ours_are_done(mixed, flag, statuses);
    if (!*flag)
        return code == MPI_SUCCESS ? drive_ordinary(mixed, statuses) : code;
    code = library.MPI_Testall(mixed->count, mixed->handles, flag, statuses);
    for (int i = 0; (*flag || code != MPI_SUCCESS) && i < mixed->count; i++) {
        if (mixed->ours[i] && MPIX_Wait(&mixed->ours[i], status_at(statuses, i)) != MPI_SUCCESS)
            code = MPI_ERR_IN_STATUS;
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

PARTIX_API int MPI_Startall(int count, MPI_Request requests[])
{
    if (!any_is_ours(count, requests))
        return library.MPI_Startall(count, requests);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, requests);
    return code != MPI_SUCCESS ? code : mixed_close(&mixed, start_all(&mixed));
}
ALSO_PMPI(MPI_Startall);

PARTIX_API int MPI_Waitall(int count, MPI_Request requests[], MPI_Status *statuses)
{
    if (!any_is_ours(count, requests))
        return library.MPI_Waitall(count, requests, statuses);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, requests);
    return code != MPI_SUCCESS ? code : mixed_close(&mixed, wait_all(&mixed, statuses));
}
ALSO_PMPI(MPI_Waitall);

PARTIX_API int MPI_Testall(int count, MPI_Request requests[], int *flag, MPI_Status *statuses)
{
    if (!any_is_ours(count, requests))
        return library.MPI_Testall(count, requests, flag, statuses);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, requests);
    return code != MPI_SUCCESS ? code : mixed_close(&mixed, test_all(&mixed, flag, statuses));
}
ALSO_PMPI(MPI_Testall);

PARTIX_API int MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    if (!any_is_ours(count, requests))
        return library.MPI_Waitany(count, requests, index, status);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, requests);
    return code != MPI_SUCCESS ? code : mixed_close(&mixed, wait_any(&mixed, index, status));
}
ALSO_PMPI(MPI_Waitany);

PARTIX_API int MPI_Testany(int count, MPI_Request requests[], int *index, int *flag,
                           MPI_Status *status)
{
    if (!any_is_ours(count, requests))
        return library.MPI_Testany(count, requests, index, flag, status);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, requests);
    return code != MPI_SUCCESS ? code : mixed_close(&mixed, test_any(&mixed, index, flag, status));
}
ALSO_PMPI(MPI_Testany);

PARTIX_API int MPI_Waitsome(int count, MPI_Request requests[], int *completed, int indices[],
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
ALSO_PMPI(MPI_Waitsome);

PARTIX_API int MPI_Testsome(int count, MPI_Request requests[], int *completed, int indices[],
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
ALSO_PMPI(MPI_Testsome);
