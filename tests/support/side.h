/* SPDX-License-Identifier: BSD-3-Clause */
/* One side of a pair that moves contiguous bytes, with the steps that most cases are made of. */
#ifndef PARTIX_TEST_SIDE_H
#define PARTIX_TEST_SIDE_H

#include "support/test.h"

#ifdef TEST_STANDARD_NAMES
#include <partix-mpi.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct side {
    api_request request;
    unsigned char *buffer;
    size_t size;
    int partitions;
    bool sends;
};

/* Partition sizes that take different paths: beside a flag, in one piece, in many pieces. */
enum { SIDE_TINY = 8, SIDE_MEDIUM = 3000, SIDE_LARGE = 300000 };
void side_for_each_size(void (*run)(size_t partition_size));

/* A tag that no earlier case has used. Every rank calls it equally often. */
int side_new_tag(void);

/* `size` is that of the whole message. */
struct side side_send(int partitions, size_t size, int dest, int tag, MPI_Comm comm);
struct side side_recv(int partitions, size_t size, int source, int tag, MPI_Comm comm);

/* Rank 0 sends to rank 1. */
struct side side_open(int partitions, size_t size, int tag, MPI_Comm comm);

/* The same on MPI_COMM_WORLD, with a new tag. */
struct side side_pair(int partitions, size_t partition_size);

/* The same over the caller's buffer. The caller frees the request. */
struct side side_over(void *buffer, int partitions, size_t size, int tag, MPI_Info info);

void side_close(struct side *side);

/* The handle for calls that have no standard name. */
static inline MPIX_Request native_request(api_request request)
{
#ifdef TEST_STANDARD_NAMES
    return partix_request_from_mpi(request);
#else
    return request;
#endif
}

void side_start(struct side *side);

void side_fill(const struct side *side, int partition, uint64_t seed);
void side_verify(const struct side *side, int partition, uint64_t seed);

/* These fill first. side_mark_all does nothing on a receiver. */
void side_mark(const struct side *side, int partition, uint64_t seed);
void side_mark_all(const struct side *side, uint64_t seed);

bool side_arrived(const struct side *side, int partition);

/* Polls Parrived until it is true, and verifies the partition. */
void side_await(const struct side *side, int partition, uint64_t seed);

/* Waits, and verifies the whole buffer. */
void side_finish(struct side *side, uint64_t seed);

void side_round(struct side *side, uint64_t seed);

/* Runs a round in each direction on pairs of their own, and so gives anything that is under way
 * between ranks 0 and 1 the time to land. */
void side_settle(void);

#ifdef __cplusplus
}
#endif

#endif
