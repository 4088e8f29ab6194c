/* SPDX-License-Identifier: BSD-3-Clause */
/* The chain of partitioned requests that takes the carries from each rank to the next. */
#include "scan.h"

#include "backend.h"
#include "common/example.h"

enum { RECEIVE, SEND, REQUESTS };

struct scan {
    MPI_Comm comm;
    struct backend *backend;
    struct work work;
    MPIX_Request requests[REQUESTS];
};

static struct backend *create_backend(struct scan_shape shape)
{
    if (!shape.on_gpu)
        return cpu_backend_create(shape.threads);
#if PARTIX_CUDA_SUPPORT
    return gpu_backend_create(shape.rows);
#else
    fatal("scan_create", "a GPU needs a build with nvcc");
#endif
}

/* The two ends of the chain face MPI_PROC_NULL, so all ranks run the same code: rank 0's carries
 * arrive at once, and stay zero. */
static void connect_chain(struct scan *scan)
{
    struct work *work = &scan->work;
    int rank;
    int ranks;
    MPI_Comm_rank(scan->comm, &rank);
    MPI_Comm_size(scan->comm, &ranks);
    int previous = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int next = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;

    MPIX_Precv_init(work->carries, work->plan.groups, work->plan.group_rows, SCAN_MPI_VALUE,
                    previous, 0, scan->comm, MPI_INFO_NULL, &scan->requests[RECEIVE]);
    MPIX_Psend_init(work->outgoing, work->plan.groups, work->plan.group_rows, SCAN_MPI_VALUE, next,
                    0, scan->comm, MPI_INFO_NULL, &scan->requests[SEND]);
    MPIX_Prequest_create(scan->requests[RECEIVE], &work->receive);
    MPIX_Prequest_create(scan->requests[SEND], &work->send);
}

struct scan *scan_create(MPI_Comm comm, struct scan_shape shape)
{
    struct scan *scan = allocate(1, sizeof *scan);
    MPI_Comm_dup(comm, &scan->comm);
    scan->backend = create_backend(shape);

    const struct scan_memory *memory = &scan->backend->memory;
    struct plan plan = plan_create(shape.rows, shape.length, shape.partitions);
    /* Partitions are equal, so the last may have room to spare. */
    size_t padded_rows = (size_t)plan.groups * (size_t)plan.group_rows;
    scan->work = (struct work){
        .plan = plan,
        .tile_sums = memory->allocate((size_t)plan.rows * (size_t)plan.row_tiles),
        .totals = memory->allocate((size_t)plan.rows),
        .carries = memory->allocate(padded_rows),
        .outgoing = memory->allocate(padded_rows),
    };
    connect_chain(scan);
    return scan;
}

void scan_destroy(struct scan *scan)
{
    const struct scan_memory *memory = &scan->backend->memory;

    MPIX_Prequest_free(&scan->work.send);
    MPIX_Prequest_free(&scan->work.receive);
    for (int i = 0; i < REQUESTS; i++)
        MPIX_Request_free(&scan->requests[i]);
    memory->release(scan->work.outgoing);
    memory->release(scan->work.carries);
    memory->release(scan->work.totals);
    memory->release(scan->work.tile_sums);
    scan->backend->destroy(scan->backend);
    MPI_Comm_free(&scan->comm);
    free(scan);
}

void scan_run(struct scan *scan, enum scan_method method, const scan_value *input,
              scan_value *output)
{
    struct work work = scan->work;
    work.input = input;
    work.output = output;

    if (method == SCAN_PARTITIONED) {
        MPIX_Startall(REQUESTS, scan->requests);
        scan->backend->run_partitioned(scan->backend, &work);
        MPIX_Waitall(REQUESTS, scan->requests, MPI_STATUSES_IGNORE);
        return;
    }
    if (method == SCAN_EXSCAN_ONCE)
        work.plan = plan_create(work.plan.rows, work.plan.length, 1);
    scan->backend->run_exscan(scan->backend, &work, scan->comm);
}

const struct scan_memory *scan_memory(const struct scan *scan)
{
    return &scan->backend->memory;
}

int scan_partitions(const struct scan *scan)
{
    return scan->work.plan.groups;
}

const char *scan_route(const struct scan *scan)
{
    return partix_request_route(scan->requests[SEND]);
}
