/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes one side of a pair, and registers it with the engine. */
#include "pair/pairing.h"
#include "progress/engine.h"
#include "progress/thread.h"
#include "request/prequest.h"
#include "request/request.h"

#include <stdlib.h>

/* Initialises a zeroed request from the arguments of its init call. */
static void describe(struct partix_request *request, const struct request_spec *spec)
{
    struct link *link = &request->link;
    request_set_kind(request, REQUEST_PAIR, &pair_ops);
    request->is_part = spec->context != 0;
    request->guard = &engine_lock;
    request->no_peer = spec->rank == MPI_PROC_NULL;
    request->partitions = spec->partitions;
    request->stamps = (uint8_t *)(request + 1);
    request->comm = spec->comm;
    request->preferred = spec->preferred;
    request->key =
        (struct match_key){.comm = comm_id(spec->comm),
                           .source = spec->sends ? comm_rank(spec->comm) : spec->rank,
                           .world_source = spec->sends ? transport.rank : spec->world_rank,
                           .tag = spec->tag,
                           .context = spec->context};

    link->sends = spec->sends;
    link->peer = request->no_peer ? transport.rank : spec->world_rank;
    link->bytes = spec->layout->size;
    link->last_good = request->last_good_sent = UINT64_MAX;
    *(spec->sends ? &link->send_partitions : &link->receive_partitions) = spec->partitions;
    link->buffer = (struct partix_buffer){spec->buffer, spec->layout};
    if (spec->layout->runs <= 1)
        link->buffer = (struct partix_buffer){
            (char *)((uintptr_t)spec->buffer + (uintptr_t)spec->layout->low), NULL};
    request->layout = spec->layout;

    bool received = !spec->sends && !request->no_peer;
    request->status.MPI_SOURCE = spec->sends ? MPI_ANY_SOURCE : spec->rank;
    request->status.MPI_TAG = received ? spec->tag : MPI_ANY_TAG;
    PMPI_Status_set_elements_x(&request->status, MPI_BYTE, received ? (MPI_Count)link->bytes : 0);
    PMPI_Status_set_cancelled(&request->status, 0);
}

/* Gives the link an id, and the request its place in the match order. False if memory runs out. */
static bool register_request(struct partix_request *request)
{
    struct link *link = &request->link;
    if (!link->sends) {
        link->received = calloc((size_t)link->receive_partitions, sizeof *link->received);
        if (!link->received)
            return false;
    }
    lock_take(&engine_lock);
    bool registered = link_register(link);
    if (registered) {
        comm_count_requests(request->comm, 1);
        if (!request->no_peer)
            link->track = track_open(&(struct subject){.sends = link->sends,
                                                       .peer = link->peer,
                                                       .tag = request->key.tag,
                                                       .partitions = request->partitions,
                                                       .bytes = link->bytes});
        pairing_init(request);
        engine_update(request);
    }
    progress_leave_paced();
    return registered;
}

struct partix_request *request_create(const struct request_spec *spec, struct failure *failure)
{
    *failure = (struct failure){MPI_ERR_NO_MEM, "out of memory"};
    struct partix_request *request = calloc(1, sizeof *request + (size_t)spec->partitions);
    if (!request)
        return NULL;
    describe(request, spec);

    /* Routes move host memory only, so a buffer in device memory needs flag state and staging. */
    if (prequest_for_payload(request, failure) && register_request(request))
        return request;
    if (request->flag_state) {
        lock_take(&engine_lock);
        flags_destroy(request->flag_state);
        progress_leave();
    }
    free(request->link.received);
    free(request);
    return NULL;
}
