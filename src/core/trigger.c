/* SPDX-License-Identifier: BSD-3-Clause */
#include "core/trigger.h"

#include "base/clock.h"
#include "core/copier.h"
#include "core/pairing.h"

#include <partix/mark.h>
#include <stdlib.h>
#include <string.h>

#define SCAN_WINDOW 2048 /* flags that one poll reads beyond the first that is not set */
#define SWEEP_WORTH                                                                                \
    (256 * KIB)             /* staged bytes that a waiting host sweeps before the rest has come */
#define HELP_DELAY_NS 30000 /* in which polling kernels usually make a sweep needless */

static void *allocate_lines(uint64_t size)
{
    return aligned_alloc(CACHE_LINE, round_up(size, CACHE_LINE));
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
                             .no_peer = request->no_peer};
    for (uint64_t partition = 0; !sends && partition < count; partition++)
        trigger->flags[partition] = trigger->landed[partition] = PARTIX_READY;
    return trigger;
}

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

static void fail_for_misuse(struct trigger *trigger, uint64_t misuse)
{
    static const char *const causes[] = {
        [PARTIX_MARK_ON_RECEIVE] = "Pready was called on a receive",
        [PARTIX_POLL_ON_SEND] = "Parrived was called on a send",
        [PARTIX_OUT_OF_RANGE] = "the partition is out of range",
        [PARTIX_BAD_ARGUMENT] =
            "an argument is invalid: a range, a list or a count of contributors",
        [PARTIX_INACTIVE] = "the request is inactive",
        [PARTIX_MARKED_TWICE] = "the partition is marked twice in a round",
        [PARTIX_STARTED_TWICE] = "the request is started while it is active"};
    enum partix_misuse cause = (enum partix_misuse)(misuse % 256);
    uint64_t finished = partix_acquire(&trigger->board->finished);
    uint64_t started = partix_acquire(&trigger->board->started);
    link_fail(&trigger->request->link, started - (started > finished), true,
              partix_misuse_class(cause), "misuse of a Prequest (partition or argument %d): %s",
              (int)(uint32_t)(misuse >> 8), causes[cause]);
}

static bool failed(struct trigger *trigger)
{
    uint64_t misuse = partix_acquire(&trigger->board->misuse);
    if (UNLIKELY(misuse) && !link_failed(&trigger->request->link))
        fail_for_misuse(trigger, misuse);
    return link_failed(&trigger->request->link);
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
    partix_release(&trigger->board->outcome, trigger->board->outcome | PARTIX_FAILED);
    trigger->stopped = true;
    return true;
}

/* ---- Rounds through the host ---- */

static bool has_kernels(const struct trigger *trigger)
{
    return trigger->device && trigger->device->view;
}

static bool uses_staging(const struct trigger *trigger)
{
    return trigger->staged && !trigger->request->link.network.device;
}

static bool is_seen(const struct trigger *trigger, int partition)
{
    return trigger->seen[partition] >= trigger->request->link.round * (uint64_t)trigger->split;
}

/* Hands on a partition if it is marked. The acquire pairs with the marker's release of the flag. */
static bool take_mark(struct trigger *trigger, int partition)
{
    uint64_t round = trigger->request->link.round,
             flag = partix_acquire(&trigger->flags[partition]);
    if (flag / 4 != round || failed(trigger))
        return false;
    trigger->seen[partition] = round * (uint64_t)trigger->split;
    if (flag % 4 == PARTIX_BY_CPU)
        trigger->cpu_marked = round;
    struct range parts = {partition * trigger->split, trigger->split};
    if (trigger_is_direct(trigger, round)) {
        trigger->landed[partition] = round;
        device_add(trigger->device, (struct range){partition, 1});
    } else if (uses_staging(trigger) && flag % 4 != PARTIX_READY) {
        device_add(trigger->device, parts);
    } else {
        pair_send(trigger->request, parts);
    }
    return true;
}

/* Hands on the parts of a partition that have arrived, in order. Returns whether any had. */
static bool take_arrival(struct trigger *trigger, int partition)
{
    uint64_t round = trigger->request->link.round, split = (uint64_t)trigger->split;
    uint64_t zero = (round - 1) * split, before = max_u64(trigger->seen[partition], zero) - zero;
    uint64_t parts = before;
    int first = partition * trigger->split;
    while (parts < split && pair_arrived(trigger->request, first + (int)parts))
        parts++;
    if (parts == before)
        return false;
    trigger->seen[partition] = zero + parts;
    if (uses_staging(trigger) && !has_kernels(trigger)) {
        device_add(trigger->device, (struct range){first + (int)before, (int)(parts - before)});
    } else if (parts == split) {
        trigger->staged_parts++;
        if (uses_staging(trigger))
            partix_release(&trigger->flags[partition], round * 4 + PARTIX_IN_PLACE);
        else
            partix_release(&trigger->cpu.flags[partition], round * 4 + PARTIX_READY);
    }
    return true;
}

/* Partitions that come in order cost one look each. The others are found by a roving window. */
static bool scan(struct trigger *trigger, bool (*take)(struct trigger *, int))
{
    int count = trigger->request->partitions;
    bool found = false;
    for (; trigger->low < count; trigger->low++) {
        if (!is_seen(trigger, trigger->low))
            found |= take(trigger, trigger->low);
        if (!is_seen(trigger, trigger->low))
            break;
    }
    for (int looks = 0; looks < count - trigger->low - 1 && looks < SCAN_WINDOW; looks++) {
        if (++trigger->rover >= count || trigger->rover <= trigger->low)
            trigger->rover = trigger->low + 1;
        if (!is_seen(trigger, trigger->rover))
            found |= take(trigger, trigger->rover);
    }
    return found;
}

static void publish_outcome(struct trigger *trigger)
{
    bool moved = trigger->direct.moved_after && trigger->completed == trigger->direct.moved_after;
    uint64_t outcome = trigger->completed * 4 + (moved ? PARTIX_MOVED : 0);
    /* Releases the engine's accesses to the buffer, and the direct route's description. */
    if (trigger->board->outcome != outcome)
        partix_release(&trigger->board->outcome, outcome);
}

static bool run_through_host(struct trigger *trigger)
{
    struct partix_request *request = trigger->request;
    bool sends = request->link.sends;
    bool worked = sends && scan(trigger, take_mark);
    uint64_t pieces = request->link.pieces;
    bool complete = pair_advance(request, true);
    if (!sends)
        worked = scan(trigger, take_arrival);
    if (!complete)
        return worked || request->link.pieces != pieces;
    trigger->completed = request->link.round;
    if (sends)
        direct_consider(&trigger->direct, trigger->completed);
    return true;
}

/* ---- Chores ---- */

static bool collect_chores(struct trigger *trigger)
{
    struct partix_request *request = trigger->request;
    uint64_t round = request->link.round;
    bool any = false;
    for (struct range parts; device_collect(trigger->device, &parts); any = true) {
        if (!parts.count || link_failed(&request->link))
            continue;
        if (trigger->device->direct) {
            partix_leave(&trigger->board->direct, round);
        } else if (request->link.sends) {
            pair_send(request, parts);
        } else {
            trigger->landed_parts += (uint64_t)parts.count;
            for (int partition = parts.first / trigger->split;
                 partition < (parts.first + parts.count) / trigger->split; partition++)
                partix_release(&trigger->landed[partition], round * 4 + PARTIX_READY);
        }
    }
    return any;
}

static struct partix_notices *notices_of(const struct trigger *trigger)
{
    return trigger_is_direct(trigger, trigger->request->link.round) ? trigger->board->direct.notices
                                                                    : &trigger->board->notices;
}

/* Whether the round's bytes have all left the send buffer, or are all in the receive buffer. */
static bool is_whole(const struct trigger *trigger)
{
    const struct link *link = &trigger->request->link;
    if (trigger_is_direct(trigger, link->round) ||
        (trigger->staged && !link->sends && has_kernels(trigger)))
        return partix_acquire(&notices_of(trigger)->reports[link->round % PARTIX_REPORTS]) >=
               link->round;
    if (uses_staging(trigger) && !link->sends)
        return trigger->landed_parts == (uint64_t)link->receive_partitions;
    return trigger->completed == link->round;
}

static bool help_is_due(struct trigger *trigger, bool urgent)
{
    const struct link *link = &trigger->request->link;
    struct partix_notices *notices = notices_of(trigger);
    bool direct = trigger_is_direct(trigger, link->round);
    if (partix_acquire(&notices->help[link->sends]) != link->round ||
        (direct && partix_acquire(&notices->granted) < link->round))
        return false;
    uint64_t now = clock_ns();
    if (!trigger->help_since)
        trigger->help_since = now;
    if (!urgent && direct && now - trigger->help_since < HELP_DELAY_NS)
        return false;
    /* Cleared before the sweep, so a mark that the sweep misses asks again. */
    partix_store(&notices->help[link->sends], 0);
    atomic_thread_fence(memory_order_seq_cst);
    trigger->help_since = 0;
    return true;
}

/* A sweep is a kernel of ours that copies what the application's kernels have left. */
static void consider_sweep(struct trigger *trigger)
{
    struct device *device = trigger->device;
    uint64_t round = trigger->request->link.round;
    bool direct = trigger_is_direct(trigger, round), wanted = trigger->wanted >= round;
    if (device_sweeping(device) || (!direct && trigger->request->link.sends))
        return;
    int polled = atomic_load_explicit(&trigger->polled, memory_order_relaxed);
    bool publish = polled && (direct || trigger->staged_parts > trigger->shown_parts ||
                              trigger->flags[polled - 1] / 4 == round);
    bool fresh =
        (trigger->staged_parts - trigger->swept_parts) * device->image.staging.unit >= SWEEP_WORTH;
    bool last =
        !direct && wanted && (fresh || (trigger->completed == round && trigger->swept < round));
    if (help_is_due(trigger, wanted) || publish || last) {
        device->wants_sweep = true;
        device->wants_publish = publish;
        trigger->swept = trigger->completed == round ? round : trigger->swept;
        trigger->swept_parts = trigger->staged_parts;
        if (publish) {
            trigger->shown_parts = trigger->staged_parts;
            trigger->polled = 0;
        }
    }
}

/* A kernel does not look at the flags, so it overwrites a mark that the host made before. */
static void check_mixed_marks(struct trigger *trigger, uint64_t round)
{
    for (int partition = 0; partition < trigger->request->partitions; partition++) {
        if (partix_load(&trigger->cpu.marked[partition]) == round &&
            partix_load(&trigger->flags[partition]) % 4 != PARTIX_BY_CPU)
            partix_refuse(&trigger->cpu, PARTIX_MARKED_TWICE, partition);
    }
}

/* Before the host completes a round, the device must forget it if it cannot tell that it is over.
 */
static bool device_let_go(struct trigger *trigger, uint64_t round)
{
    const struct partix_board *board = trigger->board;
    bool remembers = partix_acquire(&board->cached) == round &&
                     partix_acquire(&board->finished) < round &&
                     (trigger->host_started != round || trigger->cpu_marked == round);
    if (remembers && trigger->forgotten != round) {
        if (trigger->wanted < round)
            return false;
        trigger->forgotten = round;
        trigger->device->wants_forget = true;
        if (trigger->request->link.sends)
            check_mixed_marks(trigger, round);
    }
    return !device_copying(trigger->device);
}

static bool conclude(struct trigger *trigger)
{
    uint64_t round = trigger->request->link.round;
    if (trigger->done == round)
        return false;
    if (!is_whole(trigger)) {
        if (trigger->staged && has_kernels(trigger))
            consider_sweep(trigger);
        return false;
    }
    atomic_store_explicit(&trigger->whole, round, memory_order_release);
    if (has_kernels(trigger) && (trigger_stream_busy(trigger) || !device_let_go(trigger, round)))
        return false;
    /* Pairs with trigger_done. */
    atomic_store_explicit(&trigger->done, round, memory_order_release);
    return true;
}

/* ---- Following the rounds ---- */

static void begin_round(struct trigger *trigger, uint64_t started)
{
    struct link *link = &trigger->request->link;
    link->network.device = trigger->staged ? device_for_ucx(trigger->device) : NULL;
    if (trigger_is_direct(trigger, link->round + 1))
        link->round = started;
    else
        pair_begin_round(trigger->request);
    trigger->low = 0;
    trigger->shown_parts = 0;
    trigger->staged_parts = trigger->landed_parts = trigger->swept_parts = trigger->help_since = 0;
}

static bool follow(struct trigger *trigger)
{
    struct link *link = &trigger->request->link;
    bool worked = false;
    for (;; worked = true) {
        /* Pairs with the release by whoever started the round. */
        uint64_t started = partix_acquire(&trigger->board->started);
        bool direct = trigger_is_direct(trigger, link->round);
        if (failed(trigger))
            return worked;
        if (!direct && trigger->completed < link->round)
            worked |= run_through_host(trigger);
        publish_outcome(trigger);
        if (started == link->round || (!direct && trigger->completed < link->round))
            return worked;
        begin_round(trigger, started);
    }
}

static void brief_device(struct trigger *trigger)
{
    const struct link *link = &trigger->request->link;
    struct device *device = trigger->device;
    device->round = link->round;
    device->direct = trigger_is_direct(trigger, link->round);
    if (device->direct && !link->sends && partix_load(&notices_of(trigger)->granted) < link->round)
        partix_release(&notices_of(trigger)->granted, link->round);
    direct_poll(&trigger->direct);
    copier_submit(device);
}

bool trigger_poll(struct trigger *trigger)
{
    bool worked = trigger->device && collect_chores(trigger);
    worked |= follow(trigger);
    worked |= link_failed(&trigger->request->link) ? stop(trigger) : conclude(trigger);
    if (trigger->device)
        brief_device(trigger);
    return worked;
}

bool trigger_on_gpu(const struct trigger *trigger)
{
    bool graphs = trigger->graphs && trigger->graphs->references > 1 && !trigger->request->freed;
    return trigger_stream_busy(trigger) ||
           (has_kernels(trigger) && !trigger->stopped && (graphs || trigger_active(trigger)));
}

bool trigger_idle(const struct trigger *trigger)
{
    const struct device *device = trigger->device;
    uint64_t round = trigger->request->link.round;
    if (trigger_on_gpu(trigger) || trigger->direct.opening ||
        (device && (device->queued || device_copying(device) || device_sweeping(device))))
        return false;
    if (trigger->stopped)
        return true;
    return !trigger_active(trigger) && round == partix_acquire(&trigger->board->started) &&
           (trigger->completed == round || trigger_is_direct(trigger, round));
}

/* ---- The host's calls ---- */

void trigger_start(struct trigger *trigger)
{
    trigger->host_started = partix_acquire(&trigger->board->started) + 1;
    partix_release(&trigger->board->started, trigger->host_started);
    trigger_poll(trigger);
}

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
    for (int partition = partitions.first; partition < partitions.first + partitions.count;
         partition++) {
        if (!is_seen(trigger, partition)) {
            partix_store(&trigger->flags[partition],
                         trigger->request->link.round * 4 + PARTIX_BY_CPU);
            take_mark(trigger, partition);
        }
    }
    if (trigger->device)
        brief_device(trigger);
}

bool trigger_prepared(struct trigger *trigger)
{
    const struct link *link = &trigger->request->link;
    if (!trigger_in_round(trigger))
        return !trigger_active(trigger);
    if (trigger_is_direct(trigger, link->round))
        return partix_acquire(&notices_of(trigger)->granted) >= link->round;
    return pair_prepare(trigger->request);
}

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

void trigger_finish(struct trigger *trigger)
{
    uint64_t round = trigger->stopped ? partix_acquire(&trigger->board->started) : trigger->done;
    if (partix_acquire(&trigger->board->finished) < round)
        partix_release(&trigger->board->finished, round);
}
