/* SPDX-License-Identifier: BSD-3-Clause */
/* What runs the stages of plan.h: CPU threads or a GPU. */
#ifndef SCAN_BACKEND_H
#define SCAN_BACKEND_H

#include "plan.h"

struct backend {
    struct scan_memory memory;
    /* Both return when all stages have finished. The first is called with the requests started. */
    void (*run_partitioned)(struct backend *backend, const struct work *work);
    void (*run_exscan)(struct backend *backend, const struct work *work, MPI_Comm comm);
    void (*destroy)(struct backend *backend);
};

struct backend *cpu_backend_create(int threads);

/* Exists only where PARTIX_CUDA_SUPPORT is set. */
struct backend *gpu_backend_create(int rows);

/* The baseline's relay, in host memory. */
static inline void exscan_rows(struct range rows, const scan_value *totals, scan_value *carries,
                               MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    MPI_Exscan(totals + rows.first, carries + rows.first, rows.count, SCAN_MPI_VALUE, MPI_SUM,
               comm);
    /* MPI leaves these undefined. */
    for (int i = 0; rank == 0 && i < rows.count; i++)
        carries[rows.first + i] = 0;
}

#endif
