/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * usage: harmless-generated SEED EPISODES DIRECTORY [reference]
 *
 * Runs random mixes of partitioned and ordinary operations, and writes all that a program could
 * observe of them to a file for each rank. It is built without partix. The files must not depend on
 * whether partix is preloaded, nor on the call that completes the operations. With `reference` that
 * call is always MPI_Waitall, since MPI libraries fail on some mixes in the others.
 */
#include "random/rng.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_OPERATIONS = 12, MOST_REQUESTS = 2 * MOST_OPERATIONS, COMMS = 4, UNSET = 0x5a };

enum kind {
    PARTITIONED,
    PERSISTENT,
    PERSISTENT_COLLECTIVE, /* this and those before are persistent */
    MESSAGE,
    SYNCHRONOUS,
    COLLECTIVE,
    ONE_SIDED,
    FILE_READ,
    FILE_READ_ALL,
    GENERALIZED,
    NOTHING,
    KINDS
};

enum style { WAITALL, TESTALL, WAITANY, TESTANY, WAITSOME, TESTSOME, TEST_EACH, STYLES };

/* An operation has two places in the array of requests: its receive or only request, and its send.
 */
struct operation {
    enum kind kind;
    MPI_Comm comm;
    int count, send_partitions, receive_partitions;
    int *out, *in;
};

enum { SOURCE_INTS = 1 << 12 };

static int rank;
static FILE *report;
static MPI_Comm comms[COMMS];
static MPI_Win window;
static MPI_File file;
static struct operation operations[MOST_OPERATIONS];
static MPI_Request requests[MOST_REQUESTS];
static MPI_Status statuses[MOST_REQUESTS];

static int neighbour(MPI_Comm comm, int step)
{
    int own, size;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &size);
    return (own + size + step) % size;
}

static int query(void *state, MPI_Status *status)
{
    (void)state;
    status->MPI_SOURCE = status->MPI_TAG = 7;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, 7);
}

static int release(void *state)
{
    ++*(int *)state;
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static struct operation choose(struct rng *plan, bool partitioned)
{
    struct operation op = {.kind = partitioned ? PARTITIONED : (enum kind)rng_below(plan, KINDS)};
    op.comm = comms[rng_below(plan, COMMS)];
    op.count = rng_magnitude(plan, op.kind <= PERSISTENT || op.kind == MESSAGE ? 17 : 12);
    op.send_partitions = op.receive_partitions = rng_divisor(plan, op.count);
    if (op.send_partitions > 64)
        op.send_partitions = op.receive_partitions = 1;
    MPI_Alloc_mem(op.count * (MPI_Aint)sizeof(int), MPI_INFO_NULL, &op.out);
    MPI_Alloc_mem(op.count * (MPI_Aint)sizeof(int), MPI_INFO_NULL, &op.in);
    return op;
}

static void create(const struct operation *op, int tag, MPI_Request pair[2])
{
    int from = neighbour(op->comm, -1), to = neighbour(op->comm, 1);
    pair[0] = pair[1] = MPI_REQUEST_NULL;
    if (op->kind == PARTITIONED) {
        MPI_Precv_init(op->in, op->receive_partitions, op->count / op->receive_partitions, MPI_INT,
                       from, tag, op->comm, MPI_INFO_NULL, &pair[0]);
        MPI_Psend_init(op->out, op->send_partitions, op->count / op->send_partitions, MPI_INT, to,
                       tag, op->comm, MPI_INFO_NULL, &pair[1]);
    } else if (op->kind == PERSISTENT) {
        MPI_Recv_init(op->in, op->count, MPI_INT, from, tag, op->comm, &pair[0]);
        MPI_Send_init(op->out, op->count, MPI_INT, to, tag, op->comm, &pair[1]);
    } else if (op->kind == PERSISTENT_COLLECTIVE) {
        MPI_Allreduce_init(op->out, op->in, op->count, MPI_INT, MPI_BXOR, op->comm, MPI_INFO_NULL,
                           &pair[0]);
    }
}

static void begin(const struct operation *op, int tag, MPI_Request pair[2])
{
    int from = neighbour(op->comm, -1), to = neighbour(op->comm, 1);
    if (op->kind <= PERSISTENT_COLLECTIVE) {
        MPI_Startall(op->kind == PERSISTENT_COLLECTIVE ? 1 : 2, pair);
    } else if (op->kind == MESSAGE || op->kind == SYNCHRONOUS) {
        MPI_Irecv(op->in, op->count, MPI_INT, from, tag, op->comm, &pair[0]);
        (op->kind == MESSAGE ? MPI_Isend : MPI_Issend)(op->out, op->count, MPI_INT, to, tag,
                                                       op->comm, &pair[1]);
    } else if (op->kind == COLLECTIVE) {
        MPI_Iallreduce(op->out, op->in, op->count, MPI_INT, MPI_MAX, op->comm, &pair[0]);
    } else if (op->kind == ONE_SIDED) {
        MPI_Rget(op->in, op->count, MPI_INT, neighbour(MPI_COMM_WORLD, 1), 0, op->count, MPI_INT,
                 window, &pair[0]);
    } else if (op->kind == FILE_READ || op->kind == FILE_READ_ALL) {
        (op->kind == FILE_READ ? MPI_File_iread_at : MPI_File_iread_at_all)(
            file, 0, op->in, op->count, MPI_INT, &pair[0]);
    } else if (op->kind == GENERALIZED) {
        MPI_Grequest_start(query, release, cancel, op->in, &pair[0]);
        MPI_Grequest_complete(pair[0]);
    }
}

/* One call of a style that completes requests singly or in groups. False when none is left. */
static bool complete_some(enum style style, int count, MPI_Request array[])
{
    static MPI_Status found[MOST_REQUESTS];
    int indices[MOST_REQUESTS], completed = 1, flag = 1;
    if (style == WAITANY)
        MPI_Waitany(count, array, indices, found);
    else if (style == TESTANY)
        MPI_Testany(count, array, indices, &flag, found);
    else
        (style == WAITSOME ? MPI_Waitsome : MPI_Testsome)(count, array, &completed, indices, found);
    if (completed == MPI_UNDEFINED || (style <= TESTANY && flag && indices[0] == MPI_UNDEFINED))
        return false;
    for (int i = 0; flag && i < completed; i++) {
        int at = indices[i];
        statuses[at] = found[i];
        requests[at] = array[at];
        /* MPICH 4.0 takes an inactive persistent collective for one that has just completed. */
        if (operations[at / 2].kind == PERSISTENT_COLLECTIVE)
            array[at] = MPI_REQUEST_NULL;
    }
    return true;
}

static void complete(enum style style, int count)
{
    int done[MOST_REQUESTS] = {0};
    if (style == WAITALL) {
        MPI_Waitall(count, requests, statuses);
    } else if (style == TESTALL) {
        while (!done[0])
            MPI_Testall(count, requests, done, statuses);
    } else if (style == TEST_EACH) {
        for (int i = 0, left = count; left > 0; i = (i + 1) % count) {
            if (!done[i] && MPI_Test(&requests[i], &done[i], &statuses[i]) == MPI_SUCCESS)
                left -= done[i];
        }
    } else {
        MPI_Request array[MOST_REQUESTS];
        memcpy(array, requests, sizeof array);
        while (complete_some(style, count, array))
            continue;
    }
}

static void observe(const struct operation *op, const MPI_Request pair[2], const MPI_Status *status)
{
    uint64_t sum = 0;
    for (int i = 0; i < op->count; i++)
        sum = sum * 31 + (unsigned)op->in[i];
    fprintf(report, "kind %d: %d ints, sum %llx, null %d %d", op->kind, op->count,
            (unsigned long long)sum, pair[0] == MPI_REQUEST_NULL, pair[1] == MPI_REQUEST_NULL);
    if (op->kind == PERSISTENT || op->kind == MESSAGE || op->kind == SYNCHRONOUS ||
        op->kind == GENERALIZED) {
        int count;
        MPI_Get_count(status, MPI_INT, &count);
        fprintf(report, ", from %d, tag %d, count %d", status->MPI_SOURCE, status->MPI_TAG, count);
    }
    fputc('\n', report);
}

static void run_round(struct rng *plan, struct rng *own, int count, bool reference)
{
    for (int i = 0; i < count; i++) {
        for (int at = 0; at < operations[i].count; at++)
            operations[i].out[at] = (int)(rng_next(own) >> 33);
        memset(operations[i].in, UNSET, (size_t)operations[i].count * sizeof(int));
        begin(&operations[i], i, &requests[2 * i]);
    }
    /* A late rank keeps the others in their completion calls. */
    if (rng_below(plan, 8) == rank)
        usleep(3000);
    for (int i = 0; i < count; i++) {
        int order[64];
        if (operations[i].kind != PARTITIONED)
            continue;
        rng_permutation(own, order, operations[i].send_partitions);
        for (int mark = 0; mark < operations[i].send_partitions; mark++)
            MPI_Pready(order[mark], requests[2 * i + 1]);
    }
    enum style style = (enum style)rng_below(own, STYLES);
#ifdef MPI_ABI_VERSION
    /* With this ABI partix has to use the library's Testall, in which MPICH aborts on some mixes.
     */
    reference = reference || style == TESTALL;
#endif
    complete(reference ? WAITALL : style, 2 * count);
    for (int i = 0; i < count; i++)
        observe(&operations[i], &requests[2 * i], &statuses[2 * i]);
}

static void run_episode(struct rng *plan, struct rng *own, bool reference)
{
    int count = 1 + rng_below(plan, MOST_OPERATIONS), partitioned = rng_below(plan, count);
    bool reads_collectively = false;
    for (int i = 0; i < count; i++) {
        operations[i] = choose(plan, i == partitioned);
        /* Libraries mix up two collective reads of one file that are under way together. */
        if (operations[i].kind == FILE_READ_ALL && reads_collectively)
            operations[i].kind = FILE_READ;
        reads_collectively = reads_collectively || operations[i].kind == FILE_READ_ALL;
        create(&operations[i], i, &requests[2 * i]);
    }
    for (int rounds = 1 + rng_below(plan, 3); rounds > 0; rounds--)
        run_round(plan, own, count, reference);
    for (int i = 0; i < 2 * count; i++) {
        if (requests[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&requests[i]);
        MPI_Free_mem(i % 2 ? operations[i / 2].out : operations[i / 2].in);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Makes the communicators, and the window and the file that operations read from. */
static void set_up(const char *directory)
{
    int size, periodic = 1, *source;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    comms[0] = MPI_COMM_WORLD;
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comms[2]);
    MPI_Cart_create(comms[2], 1, &size, &periodic, 0, &comms[3]);

    MPI_Win_allocate(SOURCE_INTS * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &source,
                     &window);
    for (int i = 0; i < SOURCE_INTS; i++)
        source[i] = i * 7 + rank;
    MPI_Win_lock_all(0, window);
    MPI_Win_sync(window);

    char path[4096];
    snprintf(path, sizeof path, "%s/data", directory);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 0, source, rank == 0 ? SOURCE_INTS : 0, MPI_INT, statuses);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    snprintf(path, sizeof path, "%s/rank-%d", directory, rank);
    report = fopen(path, "w");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc >= 4)
        set_up(argv[3]);
    if (!report)
        return EXIT_FAILURE;
    struct rng plan = {strtoull(argv[1], NULL, 10)}, own = {~plan.state * (uint64_t)(rank + 1)};
    for (long episodes = strtol(argv[2], NULL, 10); episodes > 0; episodes--)
        run_episode(&plan, &own, argc > 4);

    MPI_File_close(&file);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    for (int i = 1; i < COMMS; i++)
        MPI_Comm_free(&comms[i]);
    MPI_Finalize();
    return fclose(report);
}
