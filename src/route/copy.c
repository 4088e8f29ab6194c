/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The single-copy and mapped routes. "Kernel" in this file means the operating system's.
 *
 * The sender logs its partitions in the order in which they are marked. Laid end to end in that
 * order, round after round, their bytes form one sequence, whose offsets are log positions. Either
 * side claims the next piece of the sequence and copies it. So two waiting ranks copy on two cores,
 * and a rank that waits alone copies everything.
 */
#include "base/util.h"
#include "route/copy_setup.h"
#include "transport/transport.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

#define IDLE UINT64_MAX
#define ABORTED ((uint64_t)1 << 63) /* a bit of `claimed` that stops all further claims */
#define VECTORS 256                 /* iovecs in one system call */
#define DEFER_LEAST (32 * KIB)      /* copying less takes no longer than handing the lock over */

struct channel {
    _Alignas(CACHE_LINE) _Atomic uint64_t receiver_round;

    /* The end of the log, kept twice. Parrived reads `logged`, which moves with every mark. Wait
     * reads `announced`, which moves once per step, and so disturbs the sender less. */
    _Alignas(CACHE_LINE) _Atomic uint64_t logged;
    _Alignas(CACHE_LINE) _Atomic uint64_t announced;

    /* The claim cursor: all log positions below it have been claimed. */
    _Alignas(CACHE_LINE) _Atomic uint64_t claimed;
    _Atomic uint64_t copying[2]; /* the start of each side's piece in progress, or IDLE */

    /* This round's partitions, in the order of marking. */
    _Alignas(CACHE_LINE) _Atomic uint32_t log[];
};

/* Whether this thread has a receive to work on, which takes priority over its sends. When two ranks
 * exchange data, each then fills its own buffer, whose lines stay in its cache between rounds. */
static FAST_THREAD_LOCAL bool receiving;

static struct link *deferred;        /* see copy_take_deferred */
static struct link *_Atomic refused; /* see copy_take_refused */

static struct channel *channel_of(const struct link *link)
{
    return (struct channel *)(void *)link->channel;
}

uint64_t copy_plan(struct link *link)
{
    /* A system call needs a long piece to pay for itself. If the message is cut into two halves,
     * each core tends to get the same half in every round. */
    uint64_t least = link->copy.mapped ? 8 * KIB : 32 * KIB;
    link->copy.piece = min_u64(512 * KIB, max_u64(least, round_up(link->bytes / 2, 4 * KIB)));
    link->copy.step = max_u64(least, link->copy.piece / 4);
    return sizeof(struct channel) + (uint64_t)link->send_partitions * sizeof(uint32_t);
}

void copy_clear(const struct link *link)
{
    struct channel *channel = channel_of(link);
    memset(channel, 0, sizeof *channel);
    channel->copying[0] = channel->copying[1] = IDLE;
}

/* Finds the first contiguous run of the message that log positions [from, to) of this round stand
 * for. Returns its length, and sets `*position` to its start. Acquires [log-entry]. */
static uint64_t next_run(const struct link *link, uint64_t from, uint64_t to, uint64_t *position)
{
    const _Atomic uint32_t *log = channel_of(link)->log;
    uint64_t unit = link->send_unit, index = from / unit, length = unit - from % unit;
    uint32_t partition = atomic_load_explicit(&log[index], memory_order_acquire);
    *position = partition * unit + from % unit;
    while (from + length < to &&
           atomic_load_explicit(&log[++index], memory_order_acquire) == ++partition)
        length += unit;
    return min_u64(length, to - from);
}

/* The arguments of one process_vm_readv or process_vm_writev. */
struct batch {
    struct iovec ours[VECTORS], theirs[VECTORS];
    unsigned count;
    uint64_t bytes;
};

static bool submit(struct link *link, struct batch *batch)
{
    int pid = transport.peers[link->peer].pid;
    ssize_t moved = (link->sends ? process_vm_writev : process_vm_readv)(
        pid, batch->ours, batch->count, batch->theirs, batch->count, 0);
    bool whole = moved == (ssize_t)batch->bytes;
    if (moved < 0 && (errno == EPERM || errno == EACCES || errno == ENOSYS))
        link->copy.refused = true;
    else if (!whole)
        link_fail(link, link->round - 1, true, MPI_ERR_OTHER,
                  "cannot copy between ranks %d and %d: %s", transport.rank, link->peer,
                  strerror(moved < 0 ? errno : EFAULT));
    batch->count = 0;
    batch->bytes = 0;
    return whole;
}

static struct iovec run_at(struct partix_buffer buffer, uint64_t position, uint64_t length)
{
    if (!buffer.layout)
        return (struct iovec){buffer.base + position, length};
    struct partix_span span = partix_layout_locate(buffer.layout, position);
    return (struct iovec){buffer.base + span.offset, min_u64(span.length, length)};
}

static bool move_through_kernel(struct link *link, uint64_t from, uint64_t to)
{
    struct batch batch;
    batch.count = 0;
    batch.bytes = 0;
    for (uint64_t position = 0, length = 0; from < to;) {
        if (!length)
            length = next_run(link, from, to, &position);
        struct iovec ours = run_at(link->buffer, position, length);
        struct iovec theirs = run_at(link->copy.theirs, position, ours.iov_len);
        ours.iov_len = theirs.iov_len;
        batch.ours[batch.count] = ours;
        batch.theirs[batch.count++] = theirs;
        batch.bytes += ours.iov_len;
        from += ours.iov_len;
        position += ours.iov_len;
        length -= ours.iov_len;
        if ((batch.count == VECTORS || from == to) && !submit(link, &batch))
            return false;
    }
    return true;
}

static bool move(struct link *link, uint64_t from, uint64_t to)
{
    if (!link->copy.mapped)
        return move_through_kernel(link, from, to);
    for (uint64_t position, length; from < to; from += length) {
        length = next_run(link, from, to, &position);
        if (link->sends)
            buffer_copy(link->copy.theirs, link->buffer, position, length);
        else
            buffer_copy(link->buffer, link->copy.theirs, position, length);
    }
    return true;
}

/* Ends a claim. Once this returns, another thread may free the link. */
static void end_piece(const struct link *link, struct piece piece, bool moved)
{
    struct channel *channel = channel_of(link);
    /* After a failed copy, move the claim cursor back to the round's start and stop all further
     * claims. Acquires [claim]. */
    if (!moved)
        atomic_exchange(&channel->claimed, ABORTED | (piece.from - piece.from % link->bytes));
    /* Releases [piece]. */
    atomic_store_explicit(&channel->copying[piece.by_sender], IDLE, memory_order_release);
}

/* Copies the claimed piece, or lists it for the engine to forward if the kernel refuses the copy.
 * Returns false if the copy failed in any other way. */
static bool finish_piece(struct link *link)
{
    struct copy *copy = &link->copy;
    bool moved =
        !copy->refused && move(link, copy->claim.from - copy->base, copy->claim.to - copy->base);
    if (!copy->refused) {
        end_piece(link, copy->claim, moved);
        return moved;
    }
    /* Releases [refused]. */
    struct link *head = atomic_load_explicit(&refused, memory_order_relaxed);
    do
        copy->next_deferred = head;
    while (!atomic_compare_exchange_weak(&refused, &head, link));
    transport_wake();
    return true;
}

/* Acquires [refused]. */
struct link *copy_take_refused(void)
{
    return atomic_load_explicit(&refused, memory_order_relaxed) ? atomic_exchange(&refused, NULL)
                                                                : NULL;
}

/* Copies a piece from the send buffer to `packed`, or from there to the receive buffer. */
static void move_packed(const struct link *link, struct piece piece, char *packed)
{
    uint64_t from = piece.from % link->bytes, to = from + (piece.to - piece.from);
    for (uint64_t position, length; from < to; from += length, packed += length) {
        length = next_run(link, from, to, &position);
        if (link->sends)
            buffer_pack(packed, link->buffer, position, length);
        else
            buffer_unpack(link->buffer, packed, position, length);
    }
}

void copy_pack_piece(const struct link *link, struct piece piece, char *bytes)
{
    move_packed(link, piece, bytes);
}

void copy_deliver_piece(struct link *link, struct piece piece, const void *bytes)
{
    if (bytes)
        move_packed(link, piece, (char *)bytes);
    else
        link_fail(link, piece.from / link->bytes, true, MPI_ERR_NO_MEM, "out of memory");
    end_piece(link, piece, bytes != NULL);
}

struct link *copy_take_deferred(void)
{
    struct link *list = deferred;
    deferred = NULL;
    return list;
}

void copy_run_deferred(struct link *list)
{
    for (struct link *next; list; list = next) {
        next = list->copy.next_deferred;
        finish_piece(list);
    }
}

/* The start of this side's piece that another thread is to copy, or IDLE. Acquires [piece]. */
static uint64_t deferred_piece(const struct link *link)
{
    return link->defers_copies || link->copy.refused
               ? atomic_load_explicit(&channel_of(link)->copying[link->sends], memory_order_acquire)
               : IDLE;
}

/* Claims one piece below the log position `end`, and copies or defers it. Returns where the piece
 * ends, or 0. */
static uint64_t claim_piece(struct link *link, uint64_t end)
{
    struct channel *channel = channel_of(link);
    _Atomic uint64_t *copying = &channel->copying[link->sends];
    uint64_t from = atomic_load_explicit(&channel->claimed, memory_order_relaxed), to;
    if (from >= end || deferred_piece(link) != IDLE)
        return 0;
    do {
        /* `copying` is set before the claim, so a thread that sees the claim also sees that the
         * piece is unfinished. Releases [piece], for this side's earlier pieces, and [claim].
         * Acquires [claim]. */
        atomic_store_explicit(copying, from, memory_order_release);
        to = min_u64(from + link->copy.piece, end);
    } while (from < end && !atomic_compare_exchange_strong(&channel->claimed, &from, to));

    if (from >= end) {
        /* Releases [piece]. */
        atomic_store_explicit(copying, IDLE, memory_order_release);
        return 0;
    }
    link->pieces++;
    link->copy.claim = (struct piece){from, to, link->sends};
    if (!link->defers_copies || to - from < DEFER_LEAST)
        return finish_piece(link) ? to : 0;
    link->copy.next_deferred = deferred;
    deferred = link;
    return to;
}

/* The log position below which everything has been copied. Acquires [claim] and [piece]. */
static uint64_t copied_so_far(const struct link *link)
{
    struct channel *channel = channel_of(link);
    uint64_t claimed = atomic_load_explicit(&channel->claimed, memory_order_acquire) & ~ABORTED;
    uint64_t theirs = atomic_load_explicit(&channel->copying[!link->sends], memory_order_acquire);
    uint64_t ours = deferred_piece(link);
    /* A failed copy may have moved the cursor back since the first load, so read it again. */
    uint64_t again = atomic_load_explicit(&channel->claimed, memory_order_acquire) & ~ABORTED;
    return min_u64(min_u64(claimed, again), min_u64(theirs, ours));
}

static void start(struct link *link)
{
    struct copy *copy = &link->copy;
    copy->base = copy->expected = (link->round - 1) * link->bytes;
    copy->logged = 0;
    copy->due = link->sends ? min_u64(copy->step, link->bytes) : 0;
    copy->log = channel_of(link)->log;
    copy->log_end = &channel_of(link)->logged;
    copy->entries = 0;
    scan_delay_restart(&copy->scan_delay);
    copy->complete = false;
    copy->granted = !link->sends;
    /* Releases [copy-grant]: the user's last accesses to the receive buffer. */
    if (!link->sends)
        atomic_store_explicit(&channel_of(link)->receiver_round, link->round, memory_order_release);
    receiving = receiving || !link->sends;
}

/* Acquires [copy-grant]. */
static bool prepare(struct link *link)
{
    if (!link->copy.granted)
        link->copy.granted = atomic_load_explicit(&channel_of(link)->receiver_round,
                                                  memory_order_acquire) >= link->round;
    return link->copy.granted;
}

/* While the receiver computes, the sender copies, so that little is left at the end of the round.
 * The sender stops as soon as the receiver claims a piece itself. */
static void work_off_backlog(struct link *link)
{
    struct copy *copy = &link->copy;
    uint64_t end = copy->base + copy->logged;
    while (copy->expected + 2 * copy->step < end && prepare(link)) {
        uint64_t claimed = atomic_load_explicit(&channel_of(link)->claimed, memory_order_relaxed);
        uint64_t reached = claimed == copy->expected ? claim_piece(link, end) : 0;
        copy->expected = (reached ? reached : claimed) & ~ABORTED;
        if (!reached)
            return;
    }
}

static void send_range(struct link *link, struct range partitions)
{
    struct channel *channel = channel_of(link);
    struct copy *copy = &link->copy;
    for (int i = 0; i < partitions.count; i++)
        copy_log(copy, partitions.first + i, link->send_unit);
    if (copy->logged >= copy->due) {
        copy->due = min_u64(copy->logged + copy->step, link->bytes);
        /* Releases [log-end]. */
        atomic_store_explicit(&channel->announced, copy->base + copy->logged, memory_order_release);
        if (!receiving)
            work_off_backlog(link);
    }
}

/* Counts the first `copied` log bytes of this round as received. The sender may overwrite the log
 * meanwhile, but only after the whole round has been copied, when every partition has arrived
 * anyway. */
static void count_copied(struct link *link, uint64_t copied)
{
    struct copy *copy = &link->copy;
    for (uint64_t position, length; copy->logged < copied; copy->logged += length) {
        length = next_run(link, copy->logged, copied, &position);
        link_count_received(link, position, length);
    }
}

static bool advance(struct link *link, bool eager)
{
    struct channel *channel = channel_of(link);
    struct copy *copy = &link->copy;
    if (copy->complete || !prepare(link))
        return copy->complete;
    uint64_t end = copy->base + link->bytes;
    /* A sender that pauses leaves up to a step unannounced, so read `logged` after a delay. */
    bool stalled = !link->sends && scan_delay_is_over(&copy->scan_delay);
    if (stalled)
        scan_delay_restart(&copy->scan_delay);
    /* Acquires [log-end]. */
    uint64_t logged = link->sends ? copy->base + copy->logged
                                  : atomic_load_explicit(eager || stalled ? &channel->logged
                                                                          : &channel->announced,
                                                         memory_order_acquire);
    if (logged <= copy->base)
        return false;
    if (link->sends && receiving)
        receiving = false;
    else if (claim_piece(link, min_u64(logged, end)))
        receiving = !link->sends;
    if (logged < end && (link->sends || !eager))
        return false;
    uint64_t copied = copied_so_far(link);
    copy->complete = copied >= end;
    if (copy->complete && !link->sends)
        receiving = false;
    if (eager && !link->sends && !copy->complete && copied > copy->base)
        count_copied(link, copied - copy->base);
    return copy->complete;
}

static bool is_complete(struct link *link)
{
    return link->copy.complete;
}

static bool arrived(struct link *link, int partition)
{
    return link->copy.complete || link_has_received(link, partition);
}

/* Acquires [claim] and [piece]. */
static bool abort_round(struct link *link)
{
    struct channel *channel = channel_of(link);
    atomic_fetch_or(&channel->claimed, ABORTED);
    return atomic_load(&channel->copying[!link->sends]) == IDLE && deferred_piece(link) == IDLE;
}

const struct route single_copy_route = {
    .name = "single-copy",
    .passive = true,
    .refusal = single_copy_refusal,
    .propose = copy_propose,
    .accept = copy_accept,
    .release = copy_release,
    .start = start,
    .send = send_range,
    .advance = advance,
    .is_complete = is_complete,
    .arrived = arrived,
    .prepare = prepare,
    .abort = abort_round,
};

const struct route mapped_route = {
    .name = "mapped",
    .passive = true,
    .refusal = mapped_refusal,
    .propose = copy_propose,
    .accept = copy_accept,
    .release = copy_release,
    .start = start,
    .send = send_range,
    .advance = advance,
    .is_complete = is_complete,
    .arrived = arrived,
    .prepare = prepare,
    .abort = abort_round,
};
