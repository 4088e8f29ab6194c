/* SPDX-License-Identifier: BSD-3-Clause */
#include "channel.h"

#include "gpu.h"
#include "job.h"
#include "payload.h"

static bool has_trigger(const struct channel *channel, enum trigger trigger)
{
    return options.trigger == trigger && method_is_partix(channel->method) &&
           channel->method != METHOD_PARTIX_HOST;
}

static bool kernel_marks(const struct channel *channel)
{
    return has_trigger(channel, TRIGGER_KERNEL) && channel->sends;
}

static int total_bytes(const struct channel *channel)
{
    return (int)shape_bytes(channel->shape);
}

/* Methods may share a buffer, so the stamp tells them apart too. */
static int stamp_of(const struct channel *channel)
{
    return channel->rewrites ? (unsigned char)(channel->rounds * METHODS + channel->method)
                             : NO_STAMP;
}

static void open_partitioned(struct channel *c)
{
    MPI_Info info = MPI_INFO_NULL;
    if (options.route && method_is_partix(c->method)) {
        MPI_Info_create(&info);
        MPI_Info_set(info, "partix_route", options.route);
    }
    if (c->sends)
        c->calls->Psend_init(c->buffer, c->shape.partitions, c->shape.partition_bytes, MPI_BYTE,
                             c->peer, c->tag, MPI_COMM_WORLD, info, &c->request);
    else
        c->calls->Precv_init(c->buffer, c->shape.partitions, c->shape.partition_bytes, MPI_BYTE,
                             c->peer, c->tag, MPI_COMM_WORLD, info, &c->request);
    if (info != MPI_INFO_NULL)
        MPI_Info_free(&info);

    if (c->on_flags || kernel_marks(c))
        MPIX_Prequest_create(partix_request_from_mpi(c->request), &c->prequest);
}

void channel_open(struct channel *c)
{
    c->calls = calls_of(c->method);
    c->request = MPI_REQUEST_NULL;
    c->prequest = MPIX_PREQUEST_NULL;
    c->on_flags = has_trigger(c, TRIGGER_FLAGS);

    if (method_is_partitioned(c->method))
        open_partitioned(c);
    else if (c->method == METHOD_PERSISTENT && c->sends)
        MPI_Send_init(c->buffer, total_bytes(c), MPI_BYTE, c->peer, c->tag, MPI_COMM_WORLD,
                      &c->request);
    else if (c->method == METHOD_PERSISTENT)
        MPI_Recv_init(c->buffer, total_bytes(c), MPI_BYTE, c->peer, c->tag, MPI_COMM_WORLD,
                      &c->request);
}

void channel_close(struct channel *channel)
{
    if (channel->prequest.host)
        MPIX_Prequest_free(&channel->prequest);
    if (channel->method != METHOD_ISEND)
        channel->calls->Request_free(&channel->request);
}

static void post(struct channel *c)
{
    if (c->method != METHOD_ISEND)
        c->calls->Start(&c->request);
    else if (c->sends)
        MPI_Isend(c->buffer, total_bytes(c), MPI_BYTE, c->peer, c->tag, MPI_COMM_WORLD,
                  &c->request);
    else
        MPI_Irecv(c->buffer, total_bytes(c), MPI_BYTE, c->peer, c->tag, MPI_COMM_WORLD,
                  &c->request);
}

void channel_start(struct channel *channel)
{
    channel->rounds++;
    channel->unmarked = channel->shape.partitions;
    channel->whole_has_arrived = 0;
    if (method_is_partitioned(channel->method) || !channel->sends)
        post(channel);
}

static inline void produce_one(const struct channel *channel, int partition, int stamp)
{
    if (stamp != NO_STAMP)
        payload_stamp(channel->buffer, channel->shape, partition, stamp);
    if (method_is_partitioned(channel->method))
        channel_pready(channel, partition);
}

static void produce_on_cpu(const struct channel *channel, const int *order, int count, int stamp)
{
    if (options.threads > 1 && count > 1) {
#pragma omp parallel for schedule(static) num_threads(options.threads)
        for (int i = 0; i < count; i++)
            produce_one(channel, order[i], stamp);
    } else if (stamp != NO_STAMP || channel->on_flags) {
        for (int i = 0; i < count; i++)
            produce_one(channel, order[i], stamp);
    } else if (method_is_partitioned(channel->method)) {
        /* A Pready may take a few nanoseconds, so this loop holds nothing else. */
        __typeof__(MPI_Pready) *pready = channel->calls->Pready;
        MPI_Request request = channel->request;
        for (int i = 0; i < count; i++)
            pready(order[i], request);
    }
}

void channel_produce(struct channel *c, int first, int count)
{
    int stamp = stamp_of(c);
    int bytes = c->shape.partition_bytes;

    if (count == 0)
        return;
    if (options.trigger == TRIGGER_KERNEL) {
        gpu_produce(c->buffer, first, count, bytes, stamp, c->prequest);
        if (kernel_marks(c))
            return;
        gpu_synchronize();
        stamp = NO_STAMP;
    } else if (options.memory == MEMORY_DEVICE && stamp != NO_STAMP) {
        int run = options.order == ORDER_FORWARD ? count : 1;
        for (int i = first; i < first + count; i += run)
            gpu_produce(c->buffer, c->order[i], run, bytes, stamp, MPIX_PREQUEST_NULL);
        gpu_synchronize();
        stamp = NO_STAMP;
    }
    produce_on_cpu(c, c->order + first, count, stamp);

    c->unmarked -= count;
    if (!method_is_partitioned(c->method) && c->unmarked == 0)
        post(c);
}

void channel_wait(struct channel *channel)
{
    channel->calls->Wait(&channel->request, MPI_STATUS_IGNORE);
    /* Every call of a round must have returned before the next round starts. */
    if (kernel_marks(channel))
        gpu_synchronize();
    if (channel->rewrites && !channel->sends &&
        !payload_has_stamp(channel->buffer, channel->shape, stamp_of(channel)))
        job_fail("received wrong data");
}

bool channel_has_partition(struct channel *channel, int partition)
{
    if (method_is_partitioned(channel->method))
        return channel_parrived(channel, partition);
    if (!channel->whole_has_arrived)
        channel->calls->Test(&channel->request, &channel->whole_has_arrived, MPI_STATUS_IGNORE);
    return channel->whole_has_arrived;
}

void channel_await_partition(struct channel *channel, int partition)
{
    while (!channel_has_partition(channel, partition))
        continue;
}

const char *channel_route(const struct channel *channel)
{
    return method_is_partix(channel->method)
               ? partix_request_route(partix_request_from_mpi(channel->request))
               : "";
}
