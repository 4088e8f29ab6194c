/* SPDX-License-Identifier: BSD-3-Clause */
/* partix_query_cuda_support and partix_bind_device, which assigns a GPU to each rank. */
#include "api/report.h"
#include "gpu/device.h"
#include "list.h"

#include <partix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The GPU that this rank picked. */
struct choice {
    int ordinal;
    struct gpu_info info;
    struct gpu *gpu;
};

/* A rank and its GPU, as gathered among the ranks of one host. */
struct claim {
    struct gpu_identity identity;
    int rank;
};

int partix_query_cuda_support(void)
{
    int ordinal;
    return gpu_pick_usable(gpu_calls.survey().count, 0, &ordinal);
}

static bool choose(int host_rank, struct choice *choice, struct failure *failure)
{
    struct gpu_survey survey = gpu_calls.survey();
    failure->error_class = MPI_ERR_OTHER;
    if (!gpu_pick_usable(survey.count, host_rank, &choice->ordinal)) {
        (void)snprintf(failure->cause, sizeof failure->cause, "there is no usable GPU: %s",
                       survey.why_none ? survey.why_none : "partix-info says why for each");
        return false;
    }
    if (settings.devices &&
        !gpu_pick_listed(settings.devices, survey.count, host_rank, &choice->ordinal,
                         failure->cause, sizeof failure->cause)) {
        failure->error_class = MPI_ERR_ARG;
        return false;
    }
    int error = gpu_calls.describe(choice->ordinal, &choice->info);
    if (!error)
        error = gpu_calls.of_ordinal(choice->ordinal, &choice->gpu);
    return !error || device_failure(failure, "open the GPU", error);
}

/* Collective. If any rank failed, raises the error of the lowest such rank on all ranks. */
static int agree(const char *call, MPI_Comm comm, int rank, bool fine, struct failure *failure)
{
    int own = fine ? INT32_MAX : rank, first;
    int code = PMPI_Allreduce(&own, &first, 1, MPI_INT, MPI_MIN, comm);
    if (code != MPI_SUCCESS || first == INT32_MAX)
        return code;
    PMPI_Bcast(failure, sizeof *failure, MPI_BYTE, first, comm);
    return comm_raise_on(
        comm, error_code(failure->error_class, call, "on rank %d, %s", first, failure->cause));
}

static bool same_gpu(const struct claim *claim, const struct choice *choice)
{
    return memcmp(&claim->identity, &choice->info.identity, sizeof claim->identity) == 0;
}

/* Prints which ranks share this rank's GPU, if several do. Uses one write, so that the lines of
 * several processes do not mix. */
static void announce(const struct choice *choice, const struct claim *claims, int count)
{
    char host[MPI_MAX_PROCESSOR_NAME], *ranks = NULL;
    size_t size;
    int length, sharers = 0;
    FILE *list = open_memstream(&ranks, &size);
    if (!list)
        return;
    for (int i = 0; i < count; i++) {
        if (same_gpu(&claims[i], choice))
            (void)fprintf(list, sharers++ ? ", %d" : "%d", claims[i].rank);
    }
    PMPI_Get_processor_name(host, &length);
    if (fclose(list) == 0 && sharers > 1)
        (void)dprintf(2, "partix: ranks %s share GPU %d (%s) on %s\n", ranks, choice->ordinal,
                      choice->info.name, host);
    free(ranks);
}

/* Ranks may number the GPUs differently, so they compare identities. */
static int find_sharers(MPI_Comm comm, MPI_Comm host, const struct choice *choice,
                        struct claim *claims, MPI_Comm *sharers)
{
    struct claim own = {.identity = choice->info.identity};
    int count, first = 0;
    PMPI_Comm_rank(comm, &own.rank);
    PMPI_Comm_size(host, &count);
    int code = PMPI_Allgather(&own, sizeof own, MPI_BYTE, claims, sizeof own, MPI_BYTE, host);
    if (code != MPI_SUCCESS)
        return code;
    while (!same_gpu(&claims[first], choice))
        first++;
    if (!sharers && claims[first].rank == own.rank)
        announce(choice, claims, count);

    /* Every rank takes part in the split, even if it did not ask for `sharers`. The call goes by
     * the MPI_ name, so that partix's wrapper gives the new communicator an id. */
    MPI_Comm group;
    code = MPI_Comm_split(comm, claims[first].rank, 0, &group);
    if (code == MPI_SUCCESS && sharers)
        *sharers = group;
    else if (code == MPI_SUCCESS)
        PMPI_Comm_free(&group);
    return code;
}

int partix_bind_device(MPI_Comm comm, int *device, MPI_Comm *sharers)
{
    int inter = 0, rank, host_rank, neighbours;
    if (!runtime_running())
        return comm_raise_on(comm, not_running_code(__func__));
    if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter)
        return comm_raise_on(comm,
                             error_code(MPI_ERR_COMM, __func__, "it takes an intracommunicator"));
    MPI_Comm host;
    int code = PMPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    if (code != MPI_SUCCESS)
        return code;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_rank(host, &host_rank);
    PMPI_Comm_size(host, &neighbours);

    struct choice choice = {0};
    struct failure failure = {MPI_ERR_NO_MEM, "there is no memory for the list of ranks"};
    struct claim *claims = calloc((size_t)neighbours, sizeof *claims);
    code = agree(__func__, comm, rank, claims && choose(host_rank, &choice, &failure), &failure);
    if (code == MPI_SUCCESS && claims)
        code = find_sharers(comm, host, &choice, claims, sharers);
    if (code == MPI_SUCCESS) {
        gpu_calls.make_current(choice.gpu);
        if (device)
            *device = choice.ordinal;
    }
    free(claims);
    PMPI_Comm_free(&host);
    return code;
}
