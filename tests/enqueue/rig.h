/* SPDX-License-Identifier: BSD-3-Clause */
/* What the tests of enqueued messages share. Each rank sends to the next, or to itself. */
#ifndef PARTIX_TEST_ENQUEUE_RIG_H
#define PARTIX_TEST_ENQUEUE_RIG_H

#include <mpi-acx.h>

#include "gpu/kernels.h"

#define ON_STREAM MPIX_QUEUE_CUDA_STREAM, &stream

extern cudaStream_t stream, other_stream;
extern int device, next, previous;

/* After test_begin. Exits as skipped without a GPU. Errors return. */
void rig_open(void);

enum kind { PAGEABLE, PINNED, DEVICE, POOLED, MANAGED, KINDS };

/* Memory of any kind, with a pinned image that the host reads and writes. Both begin blank. */
struct area {
    enum kind kind;
    size_t size;
    char *data, *image;
};

struct area area_open(enum kind kind, size_t size);
void area_close(struct area *area);

/* In the order of `stream`, from the image and to it. */
void area_upload(const struct area *area);
void area_download(const struct area *area);

/* A graph of the given ones in a row, which are destroyed. */
cudaGraphExec_t chain(int count, cudaGraph_t graphs[]);

/* MPI_Ssend to the next rank and MPI_Recv from the previous one. They poll, because MPICH 4.0 does
 * not end a blocking call that another thread of the same rank has matched. */
void plain_send(const void *buffer, int count, MPI_Datatype type, int tag);
MPI_Status plain_receive(void *buffer, int count, MPI_Datatype type, int tag);

void synchronize(void);
void check_status(const MPI_Status *status, int source, int tag, MPI_Datatype type, int count);

#endif
