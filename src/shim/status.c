/* SPDX-License-Identifier: BSD-3-Clause */
/* Wrappers of MPI 4.1's Request_get_status_all, _any and _some, which complete no request. */
#include "shim/mixed.h"

static int status_all(const struct mixed *mixed, int *flag, MPI_Status *statuses)
{
    int code = mixed_ours_are_done(mixed, flag, statuses);
    if (!*flag)
        return code;
    code = library.MPI_Request_get_status_all(mixed->count, mixed->handles, flag, statuses);
    for (int i = 0; *flag && i < mixed->count; i++) {
        int done;
        if (mixed->ours[i] &&
            MPIX_Request_get_status(mixed->ours[i], &done, status_at(statuses, i)) != MPI_SUCCESS)
            code = MPI_ERR_IN_STATUS;
    }
    return code;
}

static bool is_active(MPIX_Request ours)
{
    return ours && partix_request_is_active(ours);
}

static int status_any(const struct mixed *mixed, int *index, int *flag, MPI_Status *status)
{
    int code =
        library.MPI_Request_get_status_any(mixed->count, mixed->handles, index, flag, status);
    for (int i = 0; code == MPI_SUCCESS && *index == MPI_UNDEFINED && i < mixed->count; i++) {
        if (!is_active(mixed->ours[i]))
            continue;
        code = MPIX_Request_get_status(mixed->ours[i], flag, status);
        if (code != MPI_SUCCESS || *flag)
            *index = i;
    }
    return code;
}

static int status_some(const struct mixed *mixed, int *completed, int indices[],
                       MPI_Status *statuses)
{
    int code = library.MPI_Request_get_status_some(mixed->count, mixed->handles, completed, indices,
                                                   statuses);
    if (code != MPI_SUCCESS)
        return code;
    for (int i = 0; i < *completed; i++)
        set_error(statuses, i, MPI_SUCCESS);

    for (int i = 0; i < mixed->count; i++) {
        if (!is_active(mixed->ours[i]))
            continue;
        if (*completed == MPI_UNDEFINED)
            *completed = 0;
        int done = false;
        int failure =
            MPIX_Request_get_status(mixed->ours[i], &done, status_at(statuses, *completed));
        if (failure != MPI_SUCCESS)
            code = MPI_ERR_IN_STATUS;
        if (failure != MPI_SUCCESS || done) {
            set_error(statuses, *completed, failure);
            indices[(*completed)++] = i;
        }
    }
    return code;
}

int wrap_MPI_Request_get_status_all(int count, const MPI_Request requests[], int *flag,
                                    MPI_Status *statuses)
{
    if (!flag || !any_is_ours(count, requests))
        return library.MPI_Request_get_status_all(count, requests, flag, statuses);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, (MPI_Request *)requests);
    return code != MPI_SUCCESS ? code : mixed_close(&mixed, status_all(&mixed, flag, statuses));
}

int wrap_MPI_Request_get_status_any(int count, const MPI_Request requests[], int *index, int *flag,
                                    MPI_Status *status)
{
    if (!any_is_ours(count, requests))
        return library.MPI_Request_get_status_any(count, requests, index, flag, status);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, (MPI_Request *)requests);
    return code != MPI_SUCCESS ? code
                               : mixed_close(&mixed, status_any(&mixed, index, flag, status));
}

int wrap_MPI_Request_get_status_some(int count, const MPI_Request requests[], int *completed,
                                     int indices[], MPI_Status *statuses)
{
    if (!any_is_ours(count, requests))
        return library.MPI_Request_get_status_some(count, requests, completed, indices, statuses);
    struct mixed mixed;
    int code = mixed_open(&mixed, count, (MPI_Request *)requests);
    return code != MPI_SUCCESS
               ? code
               : mixed_close(&mixed, status_some(&mixed, completed, indices, statuses));
}
