/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates flag state, advances the link through the rounds that the control block shows, and serves
 * the host's calls on a request with flag rounds. */
#include "flags/state.h"

#include "flags/delivery.h"
#include "flags/misuse.h"
#include "flags/path.h"
#include "flags/scan.h"
#include "pair/pairing.h"

#include <stdlib.h>
#include <string.h>

static void *allocate_lines(uint64_t size)
{
    return aligned_alloc(PARTIX_LINE_SIZE, round_up(size, PARTIX_LINE_SIZE));
}

struct flag_state *flags_create(struct partix_request *request, struct device *device)
{
    /* There are two allocations. The state is followed by the CPU view's counters and the arrays
     * `marked`, `contributed` and `seen`. The control block, which is pinned if there is a GPU, is
     * followed by `flags` and `landed`. */
    uint64_t count = (uint64_t)request->partitions, words = round_up(count, 8);
    uint64_t own_size =
        sizeof(struct flag_state) + sizeof(struct partix_counters) + 3 * words * sizeof(uint64_t);
    uint64_t control_size = sizeof(struct partix_control_block) + 2 * words * sizeof(uint64_t);
    struct flag_state *state = allocate_lines(own_size);
    struct partix_control_block *control =
        !state   ? NULL
        : device ? gpu_calls.allocate_pinned(device->gpu, control_size)
                 : allocate_lines(control_size);
    if (!control) {
        free(state);
        if (device)
            device_destroy(device);
        return NULL;
    }
    memset(state, 0, own_size);
    memset(control, 0, control_size);
    struct partix_counters *counters = (struct partix_counters *)(state + 1);
    uint64_t *own_words = (uint64_t *)(counters + 1);
    state->request = request;
    state->control = control;
    state->flags = (uint64_t *)(control + 1);
    state->landed = state->flags + words;
    state->seen = own_words + 2 * words;
    state->device = device;
    state->staged = device && device->staging;
    state->split = device ? device->split : 1;
    state->direct = (struct direct){.device = device, .control = control};

    /* For a CPU thread, a partition in staging has not arrived. */
    bool sends = request->link.sends;
    state->cpu =
        (struct partix_view){.request = request,
                             .control = control,
                             .flags = state->staged && !sends ? state->landed : state->flags,
                             .landed = state->landed,
                             .counters = counters,
                             .marked = own_words,
                             .contributed = own_words + words,
                             .partitions = request->partitions,
                             .sends = sends,
                             .no_peer = request->no_peer,
                             .abi = PARTIX_DEVICE_ABI};
    for (uint64_t partition = 0; !sends && partition < count; partition++)
        state->flags[partition] = state->landed[partition] = PARTIX_READY;
    return state;
}

/* Releases [reference]; the last holder acquires [reference]. */
void graph_count_drop(void *graphs)
{
    if (atomic_fetch_sub(&((struct graph_count *)graphs)->references, 1) == 1)
        free(graphs);
}

void flags_destroy(struct flag_state *state)
{
    if (state->graphs)
        graph_count_drop(state->graphs);
    direct_release(&state->direct);
    if (state->device) {
        gpu_calls.release_pinned(state->device->gpu, state->control);
        device_destroy(state->device);
    } else {
        free(state->control);
    }
    free(state);
}

void flags_take_over(struct flag_state *state)
{
    const struct partix_request *request = state->request;
    uint64_t round = request->link.round, completed = round - request->active;
    state->control->started = state->host_started = round;
    state->control->finished = state->completed = completed;
    state->done = completed;
    state->whole = completed;
    state->control->outcome = completed * 4;
    state->cpu_marked = round;
    state->request->link.defers_copies = true;
    for (int partition = 0; partition < request->partitions; partition++) {
        if (!request->link.sends) {
            state->flags[partition] = completed * 4 + PARTIX_READY;
        } else if (request->stamps[partition] == (uint8_t)round) {
            state->seen[partition] = state->cpu.marked[partition] = round;
            state->flags[partition] = round * 4 + PARTIX_BY_CPU;
        }
    }
}

/* ---- Failure ---- */

bool flags_may_have_failed(const struct flag_state *state)
{
    return partix_load(&state->control->misuse) ||
           atomic_load_explicit(&state->request->link.last_good, memory_order_relaxed) !=
               UINT64_MAX;
}

/* Publishes a failure to kernels, streams and callers, but only once no transfer uses the buffer.
 * Returns whether this call published it. */
static bool stop(struct flag_state *state)
{
    flags_path(state)->stop(state);
    if (state->stopped || !pair_abort(state->request) ||
        (state->device && device_copying(state->device)))
        return false;
    partix_store(&state->cpu.counters->failed, 1);
    /* Releases [outcome] and [stopped]: the buffer. */
    partix_release(&state->control->outcome, state->control->outcome | PARTIX_FAILED);
    state->stopped = true;
    return true;
}

/* ---- Following the rounds ---- */

/* Tells kernels the last completed round, and whether the next one takes the direct path. */
static void publish_outcome(struct flag_state *state)
{
    bool moved = state->completed + 1 == state->direct.first_round;
    uint64_t outcome = state->completed * 4 + (moved ? PARTIX_MOVED : 0);
    /* Releases [outcome]: the engine's accesses to the buffer, and `control->direct`. */
    if (state->control->outcome != outcome)
        partix_release(&state->control->outcome, outcome);
}

static __attribute__((noinline)) void begin_round(struct flag_state *state, uint64_t started)
{
    struct link *link = &state->request->link;
    link->network.device = state->staged ? device_for_ucx(state->device) : NULL;
    flags_path_of(state, link->round + 1)->begin(state, started);
    if (state->staged && flags_has_kernels(state) &&
        UNLIKELY(started > partix_job_last_round(&state->device->image.staging)))
        link_fail(link, started - 1, true, MPI_ERR_OTHER,
                  "the request has used up the rounds that the GPU can count; create it anew");
    state->low = 0;
}

/* Polls the link's round, and begins later rounds that have been started, as far as the path
 * allows. Returns whether anything happened. */
static bool follow(struct flag_state *state)
{
    struct link *link = &state->request->link;
    bool worked = false;
    for (;; worked = true) {
        /* Acquires [started]. */
        uint64_t started = partix_acquire(&state->control->started);
        const struct flag_path *path = flags_path(state);
        if (flags_check_failure(state))
            return worked;
        worked |= path->poll(state);
        publish_outcome(state);
        if (started == link->round || path->busy(state))
            return worked;
        begin_round(state, started);
    }
}

bool flags_poll(struct flag_state *state)
{
    /* After our CLOSE, the sender may reuse its copy status for a new request, so this side must
     * not write a grant to it. */
    if (state->request->close_sent)
        return false;
    bool worked = state->device && delivery_collect(state);
    worked |= follow(state);
    worked |= link_failed(&state->request->link) ? stop(state) : delivery_conclude(state);
    if (state->device)
        delivery_submit(state);
    return worked;
}

bool flags_on_gpu(const struct flag_state *state)
{
    bool graphs = state->graphs && state->graphs->references > 1 && !state->request->freed;
    return flags_stream_busy(state) ||
           (flags_has_kernels(state) && !state->stopped && (graphs || flags_active(state)));
}

static __attribute__((noinline)) bool has_no_work(const struct flag_state *state)
{
    const struct device *device = state->device;
    uint64_t round = state->request->link.round;
    if (flags_on_gpu(state) || state->direct.busy ||
        (device && (device->queued || device_copying(device) || device_catching_up(device))))
        return false;
    if (state->stopped)
        return true;
    /* Acquires [started]. */
    return !flags_active(state) && round == partix_acquire(&state->control->started) &&
           !flags_path(state)->busy(state);
}

/* Most polls are in an active round, and so are spared the other checks. */
inline bool flags_idle(const struct flag_state *state)
{
    return (state->stopped || !flags_active(state)) && has_no_work(state);
}

/* ---- The host's calls ---- */

/* Kernels check for a move to the direct path when they learn of a round. So a host call can still
 * move the next or active round, unless that round has already begun on the relay path. */
void flags_consider_direct(struct flag_state *state)
{
    if (state->direct.first_round || !state->direct.peer_opened ||
        link_failed(&state->request->link))
        return;
    uint64_t round = state->completed + 1;
    bool begun = flags_stream_busy(state) || partix_load(&state->control->cached) >= round ||
                 state->marks_sent >= round;
    direct_consider(&state->direct, round + begun);
    publish_outcome(state);
}

/* Acquires [started], of the round before, and releases [started]. */
void flags_start(struct flag_state *state)
{
    flags_consider_direct(state);
    state->host_started = partix_acquire(&state->control->started) + 1;
    partix_release(&state->control->started, state->host_started);
    flags_poll(state);
}

/* Acquires [finished] and [started]. */
bool flags_in_round(struct flag_state *state)
{
    uint64_t finished = partix_acquire(&state->control->finished);
    uint64_t started = partix_acquire(&state->control->started);
    if (state->request->link.round < started)
        flags_poll(state);
    return finished < started;
}

bool flags_set_mark(struct flag_state *state, int partition, bool marked)
{
    uint64_t round = state->request->link.round;
    if (!marked) {
        partix_store(&state->cpu.marked[partition], round - 1);
        return true;
    }
    return partix_load(&state->flags[partition]) / 4 != round &&
           partix_raise(&state->cpu.marked[partition], round, PARTIX_SYSTEM) < round;
}

void flags_send(struct flag_state *state, struct range partitions)
{
    scan_host_marks(state, partitions);
    if (state->device)
        delivery_submit(state);
}

bool flags_prepared(struct flag_state *state)
{
    return flags_in_round(state) ? flags_path(state)->prepared(state) : !flags_active(state);
}

/* Acquires [started], [finished], [arrival] and [whole]. */
bool flags_arrived(struct flag_state *state, int partition)
{
    uint64_t round = partix_acquire(&state->control->started);
    if (round == partix_acquire(&state->control->finished))
        return !flags_active(state);
    if (partix_acquire(&state->cpu.flags[partition]) == round * 4 + PARTIX_READY ||
        atomic_load_explicit(&state->whole, memory_order_acquire) >= round)
        return true;
    if (state->staged)
        atomic_store_explicit(&state->polled, partition + 1, memory_order_relaxed);
    return false;
}

/* Acquires [started], [done] and [finished]. */
bool flags_done(struct flag_state *state)
{
    if (flags_stream_busy(state))
        return false;
    uint64_t round = partix_acquire(&state->control->started);
    if (atomic_load_explicit(&state->done, memory_order_acquire) >= round ||
        partix_acquire(&state->control->finished) >= round)
        return true;
    if (atomic_load_explicit(&state->wanted, memory_order_relaxed) != round)
        atomic_store_explicit(&state->wanted, round, memory_order_relaxed);
    return false;
}

/* Acquires [started] and [finished], and releases [finished]: the buffer. */
void flags_finish(struct flag_state *state)
{
    uint64_t round = state->stopped ? partix_acquire(&state->control->started) : state->done;
    if (partix_acquire(&state->control->finished) < round)
        partix_release(&state->control->finished, round);
}
