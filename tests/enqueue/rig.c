/* SPDX-License-Identifier: BSD-3-Clause */
#include "rig.h"

#include <stdlib.h>
#include <string.h>

cudaStream_t stream, other_stream;
int device, next, previous;

void rig_open(void)
{
    int own = partix_query_cuda_support(), all;
    CHECK_OK(MPI_Allreduce(&own, &all, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD));
    if (!all)
        test_skip("no GPU");
    CHECK_OK(partix_bind_device(MPI_COMM_WORLD, &device, NULL));
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK_CUDA(cudaStreamCreateWithFlags(&other_stream, cudaStreamNonBlocking));
    next = (test_rank + 1) % test_size;
    previous = (test_rank + test_size - 1) % test_size;
}

struct area area_open(enum kind kind, size_t size)
{
    void *data = NULL, *image;
    CHECK_CUDA(cudaMallocHost(&image, size));
    if (kind == PAGEABLE)
        data = malloc(size);
    else
        CHECK_CUDA(kind == PINNED   ? cudaMallocHost(&data, size)
                   : kind == DEVICE ? cudaMalloc(&data, size)
                   : kind == POOLED ? cudaMallocAsync(&data, size, stream)
                                    : cudaMallocManaged(&data, size, cudaMemAttachGlobal));
    CHECK(data);
    struct area area = {kind, size, data, memset(image, TEST_BLANK, size)};
    area_upload(&area);
    synchronize();
    return area;
}

void area_close(struct area *area)
{
    if (area->kind == PAGEABLE)
        free(area->data);
    else
        CHECK_CUDA(area->kind == PINNED ? cudaFreeHost(area->data) : cudaFree(area->data));
    CHECK_CUDA(cudaFreeHost(area->image));
}

/* CUDA does not order a copy between two host buffers with a stream. */
static void copy(const struct area *area, void *to, const void *from)
{
    if (area->kind >= DEVICE) {
        CHECK_CUDA(cudaMemcpyAsync(to, from, area->size, cudaMemcpyDefault, stream));
    } else {
        synchronize();
        memcpy(to, from, area->size);
    }
}

void area_upload(const struct area *area)
{
    copy(area, area->data, area->image);
}

void area_download(const struct area *area)
{
    copy(area, area->image, area->data);
}

cudaGraphExec_t chain(int count, cudaGraph_t graphs[])
{
    cudaGraph_t whole;
    cudaGraphNode_t node = NULL, culprit;
    cudaGraphExec_t exec;
    char log[64];
    CHECK_CUDA(cudaGraphCreate(&whole, 0));
    for (int i = 0; i < count; i++) {
        cudaGraphNode_t before = node;
        CHECK_CUDA(cudaGraphAddChildGraphNode(&node, whole, i ? &before : NULL, i > 0, graphs[i]));
        CHECK_CUDA(cudaGraphDestroy(graphs[i]));
    }
    /* <mpi-acx.h> lets C have both forms. */
    if (count > 1)
        CHECK_CUDA(cudaGraphInstantiate(&exec, whole, &culprit, log, sizeof log));
    else
        CHECK_CUDA(cudaGraphInstantiate(&exec, whole, 0));
    CHECK_CUDA(cudaGraphDestroy(whole));
    return exec;
}

static MPI_Status poll_request(MPI_Request *request)
{
    MPI_Status status = {.MPI_ERROR = MPI_SUCCESS};
    for (int done = 0; !done; test_sleep_us(10))
        CHECK_OK(MPI_Test(request, &done, &status));
    return status;
}

void plain_send(const void *buffer, int count, MPI_Datatype type, int tag)
{
    MPI_Request request;
    CHECK_OK(MPI_Issend(buffer, count, type, next, tag, MPI_COMM_WORLD, &request));
    poll_request(&request);
}

MPI_Status plain_receive(void *buffer, int count, MPI_Datatype type, int tag)
{
    MPI_Request request;
    CHECK_OK(MPI_Irecv(buffer, count, type, previous, tag, MPI_COMM_WORLD, &request));
    return poll_request(&request);
}

void synchronize(void)
{
    CHECK_CUDA(cudaStreamSynchronize(stream));
}

void check_status(const MPI_Status *status, int source, int tag, MPI_Datatype type, int count)
{
    int found;
    CHECK_OK(status->MPI_ERROR);
    CHECK_EQ(status->MPI_SOURCE, source);
    CHECK_EQ(status->MPI_TAG, tag);
    CHECK_OK(MPI_Get_count(status, type, &found));
    CHECK_EQ(found, count);
}
