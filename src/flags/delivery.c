/* SPDX-License-Identifier: BSD-3-Clause */
/* The end of a flag round: finished GPU operations, and the conditions for completing the round. */
#include "flags/delivery.h"

#include "flags/path.h"
#include "gpu/worker.h"
#include "pair/pairing.h"

#include <partix/detail/mark.h>

bool delivery_collect(struct flag_state *state)
{
    struct partix_request *request = state->request;
    uint64_t round = request->link.round;
    bool any = false;
    for (struct range parts; device_collect(state->device, &parts); any = true) {
        if (!parts.count || link_failed(&request->link))
            continue;
        if (state->device->direct) {
            partix_request_catch_up(&state->control->direct, round);
        } else if (request->link.sends) {
            pair_send(request, parts);
        } else {
            state->landed_parts += (uint64_t)parts.count;
            /* Releases [arrival]: the partitions, in device memory. */
            for (int partition = parts.first / state->split;
                 partition < (parts.first + parts.count) / state->split; partition++)
                partix_release(&state->landed[partition], round * 4 + PARTIX_READY);
        }
    }
    return any;
}

/* Acquires [report]. */
bool delivery_reported(const struct partix_copy_status *status, uint64_t round)
{
    return partix_acquire(&status->reports[round % PARTIX_REPORTS]) >= round;
}

/* Acquires [help]: the catch-up kernel that follows sees the offered partitions. */
void delivery_clear_help(uint64_t *help, uint64_t asked)
{
    __atomic_compare_exchange_n(help, &asked, 0, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

void delivery_catch_up(struct flag_state *state, bool publish)
{
    state->device->wants_catch_up = true;
    state->device->wants_publish = publish;
    if (publish)
        state->polled = 0;
}

/* Detects a partition that both the host and a kernel marked. A kernel does not read the flag
 * before writing it, so the sign is a host mark whose flag has been overwritten. */
static void check_mixed_marks(struct flag_state *state, uint64_t round)
{
    for (int partition = 0; partition < state->request->partitions; partition++) {
        if (partix_load(&state->cpu.marked[partition]) == round &&
            partix_load(&state->flags[partition]) % 4 != PARTIX_BY_CPU)
            partix_record_misuse(&state->cpu, PARTIX_MARKED_TWICE, partition);
    }
}

/* Kernels cache the round in device memory, and cannot tell that it is over if the device started
 * it or the host marked part of it. In those cases this orders the cache cleared, once a caller
 * waits for the round. Returns whether the host may complete the round. */
static bool device_cache_cleared(struct flag_state *state, uint64_t round)
{
    const struct partix_control_block *control = state->control;
    /* Acquires [finished]. */
    bool stale = partix_load(&control->cached) == round &&
                 partix_acquire(&control->finished) < round &&
                 (state->host_started != round || state->cpu_marked == round);
    if (stale && state->round_cleared != round) {
        if (state->wanted < round)
            return false;
        state->round_cleared = round;
        state->device->wants_clear_round = true;
        if (state->request->link.sends)
            check_mixed_marks(state, round);
    }
    return !device_copying(state->device);
}

bool delivery_conclude(struct flag_state *state)
{
    uint64_t round = state->request->link.round;
    if (state->done == round)
        return false;
    const struct flag_path *path = flags_path(state);
    if (!path->is_whole(state)) {
        path->catch_up(state);
        return false;
    }
    /* Releases [whole]: the receive buffer. */
    if (UNLIKELY(state->request->link.track))
        track_end(state->request->link.track);
    atomic_store_explicit(&state->whole, round, memory_order_release);
    if (flags_has_kernels(state) &&
        (flags_stream_busy(state) || !device_cache_cleared(state, round)))
        return false;
    /* Releases [done]: the buffer. */
    atomic_store_explicit(&state->done, round, memory_order_release);
    return true;
}

void delivery_submit(struct flag_state *state)
{
    const struct link *link = &state->request->link;
    struct device *device = state->device;
    if (link->sends && device->round != link->round) {
        /* Clear a request for help from an earlier round, which the direct path would otherwise
         * take for the request of a late mark. */
        uint64_t *help = &state->control->copy_status.help[1], asked = partix_load(help);
        if (asked && asked < link->round)
            delivery_clear_help(help, asked);
    }
    device->round = link->round;
    flags_path(state)->announce(state);
    gpu_worker_submit(device);
}
