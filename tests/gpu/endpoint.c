/* SPDX-License-Identifier: BSD-3-Clause */
#include "endpoint.h"

#include <string.h>

enum { TAG = 7 };

const char *const trigger_names[TRIGGERS] = {"block",   "warp", "thread", "leader", "range",
                                             "list",    "host", "flags",  "mixed",  "varying",
                                             "enqueue", "half", "nobody"};

void endpoint_step(const struct endpoint *end, const char *action)
{
    case_step("%s, round %u, route %s: %s", role_names[end->role], end->round, end->route, action);
}

void endpoint_create(struct endpoint *end, enum role role, const struct side *side, uint32_t bytes,
                     int peer)
{
    end->role = role;
    end->side = *side;
    end->peer = peer;
    end->request = MPIX_REQUEST_NULL;
    end->prequest = MPIX_PREQUEST_NULL;
    end->stream = gpu.streams[role];
    end->round = 0;
    end->route = "none";
    endpoint_step(end, "allocating the buffer");
    buffer_create(&end->buffer, role, side->memory, side->shape, bytes, side->misalignment);
}

void endpoint_init_request(struct endpoint *end)
{
    const struct buffer *buffer = &end->buffer;
    int partitions = end->side.partitions;
    uint32_t unit = buffer->host_placement.size * partitions;
    CHECK(partitions <= MAX_PARTITIONS && buffer->bytes % unit == 0);

    endpoint_step(end, "the init call");
    if (end->role == SENDER)
        CHECK_OK(MPIX_Psend_init(buffer->data, partitions, buffer->bytes / unit, buffer->type,
                                 end->peer, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &end->request));
    else
        CHECK_OK(MPIX_Precv_init(buffer->data, partitions, buffer->bytes / unit, buffer->type,
                                 end->peer, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &end->request));
    if (end->side.trigger != TRIGGER_HOST) {
        endpoint_step(end, "MPIX_Prequest_create");
        CHECK_OK(MPIX_Prequest_create(end->request, &end->prequest));
        CHECK_MSG(end->prequest.device, "the Prequest does not serve kernels");
    }
}

void endpoint_destroy(struct endpoint *end)
{
    endpoint_step(end, "MPIX_Prequest_free");
    if (end->prequest.host)
        CHECK_OK(MPIX_Prequest_free(&end->prequest));
    endpoint_step(end, "MPIX_Request_free");
    CHECK_OK(MPIX_Request_free(&end->request));
    endpoint_step(end, "freeing the buffer");
    buffer_destroy(&end->buffer);
}

/* The two sides have cycles of different lengths, so that many combinations meet. */
static enum trigger current_trigger(const struct endpoint *end)
{
    static const enum trigger sends[] = {TRIGGER_BLOCK, TRIGGER_HOST, TRIGGER_LEADER,
                                         TRIGGER_ENQUEUE, TRIGGER_MIXED};
    static const enum trigger receives[] = {TRIGGER_HOST, TRIGGER_BLOCK, TRIGGER_NOBODY,
                                            TRIGGER_LEADER};
    if (end->side.trigger != TRIGGER_VARYING)
        return end->side.trigger;
    return end->role == SENDER ? sends[end->round % TEST_COUNT(sends)]
                               : receives[end->round % TEST_COUNT(receives)];
}

struct job endpoint_job(const struct endpoint *end)
{
    static const enum form forms[TRIGGERS] = {
        [TRIGGER_BLOCK] = FORM_BLOCK,   [TRIGGER_WARP] = FORM_WARP,
        [TRIGGER_THREAD] = FORM_THREAD, [TRIGGER_LEADER] = FORM_LEADER,
        [TRIGGER_RANGE] = FORM_RANGE,   [TRIGGER_LIST] = FORM_LIST,
        [TRIGGER_MIXED] = FORM_BLOCK,   [TRIGGER_HALF] = FORM_BLOCK};
    enum trigger trigger = current_trigger(end);
    bool odd_only = trigger == TRIGGER_MIXED || trigger == TRIGGER_HALF;
    return (struct job){
        .prequest = end->prequest,
        .sends = end->role == SENDER,
        .form = forms[trigger],
        .polls = end->round / 2 % 2,
        .first = odd_only ? 1 : 0,
        .step = odd_only ? 2 : 1,
        .partitions = end->side.partitions,
        .sharers = end->side.sharers ? end->side.sharers : 1,
        .data = kernels_reach(end->side.memory) ? end->buffer.data : NULL,
        .placement = end->buffer.device_placement,
        .partition_bytes = end->buffer.bytes / end->side.partitions,
        .round = end->round,
        .report = gpu.reports[end->role],
    };
}

void endpoint_start(struct endpoint *end)
{
    end->round++;
    endpoint_step(end, "Start");
    if (gpu.reports[end->role])
        memset((void *)gpu.reports[end->role]->calls, CALL_NOT_MADE, MAX_PARTITIONS);
    if (end->side.enqueues_start)
        CHECK_OK(MPIX_Pstart_enqueue(1, &end->request, end->stream));
    else
        CHECK_OK(MPIX_Start(&end->request));
}

/* Writes or checks partitions on the host's behalf. A kernel may still be at it on return. */
static void visit(const struct endpoint *end, int first, int step)
{
    struct job job = endpoint_job(end);
    if (host_reaches(end->side.memory)) {
        for (int i = first; i < job.partitions; i += step)
            buffer_visit(&end->buffer, end->round, i * job.partition_bytes,
                         (i + 1) * job.partition_bytes);
        return;
    }
    job.form = FORM_SILENT;
    job.first = first;
    job.step = step;
    job.sharers = 8;
    launch_round(&job, end->stream);
}

void endpoint_launch(struct endpoint *end)
{
    struct job job = endpoint_job(end);
    bool enqueues = current_trigger(end) == TRIGGER_ENQUEUE;
    if (job.form == FORM_SILENT && !enqueues)
        return;
    endpoint_step(end, "launching the kernel");
    if (job.sends && !job.data)
        visit(end, job.first, job.step);
    launch_round(&job, end->stream);
    if (enqueues) {
        endpoint_step(end, "MPIX_Pready_enqueue");
        CHECK_OK(MPIX_Pready_enqueue(1, job.partitions - 1, end->request, end->stream));
        CHECK_OK(MPIX_Pready_enqueue(0, 0, end->request, end->stream));
    }
}

void endpoint_host_partitions(struct endpoint *end, int first, int step)
{
    bool flags = end->side.trigger == TRIGGER_FLAGS;
    if (end->role == SENDER) {
        visit(end, first, step);
        if (!host_reaches(end->side.memory))
            endpoint_synchronize(end);
        endpoint_step(end, "Pready on the host");
        for (int i = first; i < end->side.partitions; i += step)
            CHECK_OK(flags ? MPIX_Pready(i, end->prequest) : MPIX_Pready(i, end->request));
        return;
    }
    endpoint_step(end, "Parrived on the host");
    for (int i = first; i < end->side.partitions; i += step) {
        for (int flag = 0; !flag;)
            CHECK_OK(flags ? MPIX_Parrived(end->prequest, i, &flag)
                           : MPIX_Parrived(end->request, i, &flag));
        visit(end, i, MAX_PARTITIONS);
    }
}

void endpoint_host_calls(struct endpoint *end)
{
    enum trigger trigger = current_trigger(end);
    if (trigger == TRIGGER_HOST || trigger == TRIGGER_FLAGS || trigger == TRIGGER_MIXED)
        endpoint_host_partitions(end, 0, trigger == TRIGGER_MIXED ? 2 : 1);
}

void endpoint_synchronize(struct endpoint *end)
{
    if (!side_uses_gpu(&end->side))
        return;
    endpoint_step(end, "cudaStreamSynchronize");
    CHECK_CUDA(cudaStreamSynchronize(end->stream));

    volatile struct report *report = gpu.reports[end->role];
    uint64_t wrong = report->wrong;
    if (wrong)
        buffer_wrong_byte("a kernel, on arrival,", (uint32_t)wrong >> 8, wrong >> 32, wrong & 0xff);
    if (report->error)
        case_fail("a call in a kernel returned %d", report->error);
    report->wrong = 0;
    report->error = 0;
}

void endpoint_wait(struct endpoint *end)
{
    MPI_Status status;
    endpoint_step(end, "MPIX_Wait");
    CHECK_OK(MPIX_Wait(&end->request, &status));
    if (end->role == SENDER)
        return;
    int count;
    CHECK_OK(MPI_Get_count(&status, MPI_BYTE, &count));
    if (status.MPI_SOURCE != end->peer || status.MPI_TAG != TAG || count != (int)end->buffer.bytes)
        case_fail("the status has source %d, tag %d and %d bytes", status.MPI_SOURCE,
                  status.MPI_TAG, count);
}

void endpoint_check(struct endpoint *end)
{
    end->route = partix_request_route(end->request);
    endpoint_step(end, "checking the buffer");
    if (end->role == RECEIVER)
        buffer_check_image(&end->buffer, end->round);
}

void endpoint_finish(struct endpoint *end)
{
    if (end->side.enqueues_wait) {
        endpoint_step(end, "MPIX_Pwait_enqueue");
        CHECK_OK(MPIX_Pwait_enqueue(1, &end->request, end->stream));
        endpoint_synchronize(end);
    } else if (end->round % 2 && !end->side.enqueues_start) {
        /* The host's Wait races the kernels. */
        endpoint_wait(end);
        endpoint_synchronize(end);
    } else {
        /* The transfer gets no help from the host, and what a kernel awaited is there before Wait.
         */
        endpoint_synchronize(end);
        struct job job = endpoint_job(end);
        if (!job.sends && !job.data && job.form != FORM_SILENT && end->buffer.data)
            visit(end, job.first, job.step);
        endpoint_wait(end);
    }
    endpoint_check(end);
}
