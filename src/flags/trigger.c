/* SPDX-License-Identifier: BSD-3-Clause */
#include "flags/trigger.h"

#include "flags/delivery.h"
#include "flags/relay.h"
#include "pair/pairing.h"

#include <stdlib.h>
#include <string.h>

static void *allocate_lines(uint64_t size)
{
    return aligned_alloc(PARTIX_LINE_SIZE, round_up(size, PARTIX_LINE_SIZE));
}

struct trigger *trigger_create(struct partix_request *request, struct device *device)
{
    uint64_t count = (uint64_t)request->partitions, words = round_up(count, 8);
    uint64_t own_size =
        sizeof(struct trigger) + sizeof(struct partix_counters) + 3 * words * sizeof(uint64_t);
    uint64_t board_size = sizeof(struct partix_board) + 2 * words * sizeof(uint64_t);
    struct trigger *trigger = allocate_lines(own_size);
    struct partix_board *board = !trigger ? NULL
                                 : device ? gpu_calls.allocate_pinned(device->gpu, board_size)
                                          : allocate_lines(board_size);
    if (!board) {
        free(trigger);
        if (device)
            device_destroy(device);
        return NULL;
    }
    memset(trigger, 0, own_size);
    memset(board, 0, board_size);
    struct partix_counters *counters = (struct partix_counters *)(trigger + 1);
    uint64_t *own_words = (uint64_t *)(counters + 1);
    trigger->request = request;
    trigger->board = board;
    trigger->flags = (uint64_t *)(board + 1);
    trigger->landed = trigger->flags + words;
    trigger->seen = own_words + 2 * words;
    trigger->device = device;
    trigger->staged = device && device->staging;
    trigger->split = device ? device->split : 1;
    trigger->direct = (struct direct){.device = device, .board = board};

    /* For a CPU thread, a partition in staging has not arrived. */
    bool sends = request->link.sends;
    trigger->cpu =
        (struct partix_view){.request = request,
                             .board = board,
                             .flags = trigger->staged && !sends ? trigger->landed : trigger->flags,
                             .landed = trigger->landed,
                             .counters = counters,
                             .marked = own_words,
                             .contributed = own_words + words,
                             .partitions = request->partitions,
                             .sends = sends,
                             .no_peer = request->no_peer,
                             .abi = PARTIX_DEVICE_ABI};
    for (uint64_t partition = 0; !sends && partition < count; partition++)
        trigger->flags[partition] = trigger->landed[partition] = PARTIX_READY;
    return trigger;
}

/* Releases [reference]; the last holder acquires [reference]. */
void graph_count_drop(void *graphs)
{
    if (atomic_fetch_sub(&((struct graph_count *)graphs)->references, 1) == 1)
        free(graphs);
}

void trigger_destroy(struct trigger *trigger)
{
    if (trigger->graphs)
        graph_count_drop(trigger->graphs);
    direct_release(&trigger->direct);
    if (trigger->device) {
        gpu_calls.release_pinned(trigger->device->gpu, trigger->board);
        device_destroy(trigger->device);
    } else {
        free(trigger->board);
    }
    free(trigger);
}

void trigger_take_over(struct trigger *trigger)
{
    const struct partix_request *request = trigger->request;
    uint64_t round = request->link.round, completed = round - request->active;
    trigger->board->started = trigger->host_started = round;
    trigger->board->finished = trigger->completed = completed;
    trigger->done = completed;
    trigger->whole = completed;
    trigger->board->outcome = completed * 4;
    trigger->cpu_marked = round;
    trigger->request->link.defers_copies = true;
    for (int partition = 0; partition < request->partitions; partition++) {
        if (!request->link.sends) {
            trigger->flags[partition] = completed * 4 + PARTIX_READY;
        } else if (request->stamps[partition] == (uint8_t)round) {
            trigger->seen[partition] = trigger->cpu.marked[partition] = round;
            trigger->flags[partition] = round * 4 + PARTIX_BY_CPU;
        }
    }
}

/* ---- Failure ---- */

bool trigger_troubled(const struct trigger *trigger)
{
    return partix_load(&trigger->board->misuse) ||
           atomic_load_explicit(&trigger->request->link.last_good, memory_order_relaxed) !=
               UINT64_MAX;
}

/* Kernels and streams are released only when the buffer is theirs again. */
static bool stop(struct trigger *trigger)
{
    if (trigger->device && trigger_is_direct(trigger, trigger->request->link.round) &&
        !trigger->closed)
        trigger->closed = trigger->device->wants_close = true;
    if (trigger->stopped || !pair_abort(trigger->request) ||
        (trigger->device && device_copying(trigger->device)))
        return false;
    partix_store(&trigger->cpu.counters->failed, 1);
    /* Releases [outcome] and [stopped]: the buffer. */
    partix_release(&trigger->board->outcome, trigger->board->outcome | PARTIX_FAILED);
    trigger->stopped = true;
    return true;
}

/* ---- Following the rounds ---- */

static void publish_outcome(struct trigger *trigger)
{
    bool moved = trigger->completed + 1 == trigger->direct.first_round;
    uint64_t outcome = trigger->completed * 4 + (moved ? PARTIX_MOVED : 0);
    /* Releases [outcome]: the engine's accesses to the buffer, and the direct route's description.
     */
    if (trigger->board->outcome != outcome)
        partix_release(&trigger->board->outcome, outcome);
}

static void begin_round(struct trigger *trigger, uint64_t started)
{
    struct link *link = &trigger->request->link;
    link->network.device = trigger->staged ? device_for_ucx(trigger->device) : NULL;
    if (trigger_is_direct(trigger, link->round + 1)) {
        link->round = started;
        if (UNLIKELY(link->track))
            track_begin(link->track, started, true);
    } else {
        pair_begin_round(trigger->request);
    }
    if (trigger->staged && trigger_has_kernels(trigger) &&
        UNLIKELY(started > partix_job_last_round(&trigger->device->image.staging)))
        link_fail(link, started - 1, true, MPI_ERR_OTHER,
                  "the request has used up the rounds that the GPU can count; create it anew");
    trigger->low = 0;
    trigger->shown_parts = 0;
    trigger->staged_parts = trigger->landed_parts = trigger->swept_parts = trigger->help_since = 0;
}

static bool follow(struct trigger *trigger)
{
    struct link *link = &trigger->request->link;
    bool worked = false;
    for (;; worked = true) {
        /* Acquires [started]. */
        uint64_t started = partix_acquire(&trigger->board->started);
        bool direct = trigger_is_direct(trigger, link->round);
        if (relay_failed(trigger))
            return worked;
        if (!direct && trigger->completed < link->round)
            worked |= relay_poll(trigger);
        else if (direct && link->sends && link->round == trigger->direct.first_round)
            worked |= relay_poll_marks(trigger); /* of kernels that began before the move */
        publish_outcome(trigger);
        if (started == link->round || (!direct && trigger->completed < link->round))
            return worked;
        begin_round(trigger, started);
    }
}

bool trigger_poll(struct trigger *trigger)
{
    /* After our CLOSE the sender may give its notices to a new request, and we must not grant. */
    if (trigger->request->close_sent)
        return false;
    bool worked = trigger->device && delivery_collect(trigger);
    worked |= follow(trigger);
    worked |= link_failed(&trigger->request->link) ? stop(trigger) : delivery_conclude(trigger);
    if (trigger->device)
        delivery_brief(trigger);
    return worked;
}

bool trigger_on_gpu(const struct trigger *trigger)
{
    bool graphs = trigger->graphs && trigger->graphs->references > 1 && !trigger->request->freed;
    return trigger_stream_busy(trigger) || (trigger_has_kernels(trigger) && !trigger->stopped &&
                                            (graphs || trigger_active(trigger)));
}

bool trigger_idle(const struct trigger *trigger)
{
    const struct device *device = trigger->device;
    uint64_t round = trigger->request->link.round;
    if (trigger_on_gpu(trigger) || trigger->direct.busy ||
        (device && (device->queued || device_copying(device) || device_sweeping(device))))
        return false;
    if (trigger->stopped)
        return true;
    /* Acquires [started]. */
    return !trigger_active(trigger) && round == partix_acquire(&trigger->board->started) &&
           (trigger->completed == round || trigger_is_direct(trigger, round));
}

/* ---- The host's calls ---- */

/* Kernels look for a move when they learn of a round. So a host call can still move the round that
 * comes next or is active, unless something has begun it on the old route. */
void trigger_consider_direct(struct trigger *trigger)
{
    if (trigger->direct.first_round || !trigger->direct.peer_opened ||
        link_failed(&trigger->request->link))
        return;
    uint64_t round = trigger->completed + 1;
    bool begun = trigger_stream_busy(trigger) || partix_load(&trigger->board->cached) >= round ||
                 trigger->handed_on >= round;
    direct_consider(&trigger->direct, round + begun);
    publish_outcome(trigger);
}

/* Acquires [started], of the round before, and releases [started]. */
void trigger_start(struct trigger *trigger)
{
    trigger_consider_direct(trigger);
    trigger->host_started = partix_acquire(&trigger->board->started) + 1;
    partix_release(&trigger->board->started, trigger->host_started);
    trigger_poll(trigger);
}

/* Acquires [finished] and [started]. */
bool trigger_in_round(struct trigger *trigger)
{
    uint64_t finished = partix_acquire(&trigger->board->finished);
    uint64_t started = partix_acquire(&trigger->board->started);
    if (trigger->request->link.round < started)
        trigger_poll(trigger);
    return finished < started;
}

bool trigger_stamp(struct trigger *trigger, int partition, bool marked)
{
    uint64_t round = trigger->request->link.round;
    if (!marked) {
        partix_store(&trigger->cpu.marked[partition], round - 1);
        return true;
    }
    return partix_load(&trigger->flags[partition]) / 4 != round &&
           partix_raise(&trigger->cpu.marked[partition], round, PARTIX_SYSTEM) < round;
}

void trigger_send(struct trigger *trigger, struct range partitions)
{
    relay_host_marks(trigger, partitions);
    if (trigger->device)
        delivery_brief(trigger);
}

/* Acquires [grant]. */
bool trigger_prepared(struct trigger *trigger)
{
    const struct link *link = &trigger->request->link;
    if (!trigger_in_round(trigger))
        return !trigger_active(trigger);
    if (trigger_is_direct(trigger, link->round))
        return partix_acquire(&trigger_notices(trigger)->granted) >= link->round;
    return pair_prepare(trigger->request);
}

/* Acquires [started], [finished], [arrival] and [whole]. */
bool trigger_arrived(struct trigger *trigger, int partition)
{
    uint64_t round = partix_acquire(&trigger->board->started);
    if (round == partix_acquire(&trigger->board->finished))
        return !trigger_active(trigger);
    if (partix_acquire(&trigger->cpu.flags[partition]) == round * 4 + PARTIX_READY ||
        atomic_load_explicit(&trigger->whole, memory_order_acquire) >= round)
        return true;
    if (trigger->staged)
        atomic_store_explicit(&trigger->polled, partition + 1, memory_order_relaxed);
    return false;
}

/* Acquires [started], [done] and [finished]. */
bool trigger_done(struct trigger *trigger)
{
    if (trigger_stream_busy(trigger))
        return false;
    uint64_t round = partix_acquire(&trigger->board->started);
    if (atomic_load_explicit(&trigger->done, memory_order_acquire) >= round ||
        partix_acquire(&trigger->board->finished) >= round)
        return true;
    if (atomic_load_explicit(&trigger->wanted, memory_order_relaxed) != round)
        atomic_store_explicit(&trigger->wanted, round, memory_order_relaxed);
    return false;
}

/* Acquires [started] and [finished], and releases [finished]: the buffer. */
void trigger_finish(struct trigger *trigger)
{
    uint64_t round = trigger->stopped ? partix_acquire(&trigger->board->started) : trigger->done;
    if (partix_acquire(&trigger->board->finished) < round)
        partix_release(&trigger->board->finished, round);
}
