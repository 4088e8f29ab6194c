/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How streams and the helper thread speak of enqueued messages, and the kernels' half of that.
 *
 * A stream leaves notices in its device's mailbox, whose order is the order of matching. The helper
 * answers in the message's envelope. A message has one run, or one for each launch of its graph.
 */
#ifndef PARTIX_CUDA_MAILBOX_H
#define PARTIX_CUDA_MAILBOX_H

#include "copy.h"

enum { MAILBOX_SLOTS = 1024, ERRAND_BATCH = 16 };

/* A notice is the address of an envelope, plus a kind, plus 1 on every other lap of the ring. */
enum notice_kind {
    NOTICE_START = 0,
    NOTICE_ASK = 2,   /* for the status */
    NOTICE_LEAVE = 4, /* the stream has finished with a message that is not in a graph */
    NOTICE_KINDS = 6,
    NOTICE_BITS = 7
};

/* In pinned memory. A full ring holds a stream up only until the helper's next turn. */
struct mailbox {
    uint64_t ring[MAILBOX_SLOTS];
    uint64_t taken;
};

/* In device memory, where updates are atomic. */
struct mailbox_counters {
    uint64_t issued;
    uint64_t room; /* notices below this number are known to have a slot */
};

/* In pinned memory. */
struct envelope {
    uint64_t completed;       /* by the helper: runs */
    uint64_t arrived;         /* by the helper: bytes in staging */
    uint64_t answered;        /* by the helper: statuses delivered, one for each wait */
    uint64_t started, waited; /* by the kernels of a graph: runs */
    struct message *message;
};

struct move {
    struct partix_buffer to, from;
    uint64_t bytes;
    uint64_t *arrived; /* device memory or null: where the wait leaves a count to use instead */
};

/* In the order in which they are taken. */
enum step {
    STEP_SETTLE = 1, /* in a graph: waits until MPI has let go of the last run's staging */
    STEP_AWAIT = 2,
    STEP_MOVE = 4,
    STEP_START = 8,
    STEP_LEAVE = 16
};

/* What one warp does for one message. */
struct errand {
    struct envelope *envelope;
    struct move move;
    unsigned steps;
    bool replays, wants_status;
};

struct errand_batch {
    struct mailbox *mailbox;
    struct mailbox_counters *counters;
    int count;
    struct errand errands[ERRAND_BATCH];
};

PARTIX_INLINE uint64_t mailbox_lap(uint64_t number)
{
    return ~(number / MAILBOX_SLOTS) & 1;
}

PARTIX_INLINE uint64_t await_word(const uint64_t *word, uint64_t least)
{
    uint64_t value;
    while ((value = partix_load(word)) < least)
        continue;
    /* Acquires [enqueue-answer] and [enqueue-slot]. */
    partix_acquired(word);
    return value;
}

PARTIX_INLINE void leave_notice(const struct errand_batch *batch, const struct envelope *envelope,
                                enum notice_kind kind)
{
    /* Acquires [enqueue-slot]. */
    uint64_t number = partix_add(&batch->counters->issued, 1, PARTIX_GPU);
    if (number >= MAILBOX_SLOTS && !partix_reached(&batch->counters->room, number + 1)) {
        uint64_t taken = await_word(&batch->mailbox->taken, number - MAILBOX_SLOTS + 1);
        /* Releases [enqueue-slot]. */
        partix_fence(PARTIX_GPU);
        partix_raise(&batch->counters->room, taken + MAILBOX_SLOTS, PARTIX_GPU);
    }
    /* Releases [enqueue-notice]. */
    partix_release(&batch->mailbox->ring[number % MAILBOX_SLOTS],
                   (uintptr_t)envelope + kind + mailbox_lap(number));
}

PARTIX_INLINE void settle_run(struct envelope *envelope)
{
    uint64_t started = partix_load(&envelope->started);
    await_word(&envelope->completed, started);
    partix_store(&envelope->started, started + 1);
}

/* Returns the bytes to unpack. */
PARTIX_INLINE uint64_t await_run(const struct errand_batch *batch, const struct errand *errand)
{
    struct envelope *envelope = errand->envelope;
    uint64_t run = errand->replays ? partix_load(&envelope->waited) + 1 : 1;
    await_word(&envelope->completed, run);
    if (errand->replays)
        partix_store(&envelope->waited, run);
    if (errand->wants_status) {
        leave_notice(batch, envelope, NOTICE_ASK);
        await_word(&envelope->answered, run);
    }
    uint64_t arrived = errand->move.bytes ? partix_load(&envelope->arrived) : 0;
    if (errand->move.arrived)
        partix_store(errand->move.arrived, arrived);
    return arrived;
}

PARTIX_INLINE void run_errand(const struct errand_batch *batch, const struct errand *errand,
                              enum partix_team team)
{
    bool leads = partix_leads(team);
    uint64_t bytes = errand->move.bytes;
    if (leads && errand->steps & STEP_SETTLE)
        settle_run(errand->envelope);
    if (leads && errand->steps & STEP_AWAIT)
        bytes = await_run(batch, errand);
    if (errand->steps & STEP_MOVE) {
        copy_bytes(&errand->move.to, &errand->move.from, 0,
                   partix_team_share(team, (uint32_t)bytes), team);
        partix_team_sync(team);
    }
    if (leads && errand->steps & (STEP_START | STEP_LEAVE))
        leave_notice(batch, errand->envelope,
                     errand->steps & STEP_START ? NOTICE_START : NOTICE_LEAVE);
}

/* The share of the `index`-th of `teams` teams. */
PARTIX_INLINE void move_pieces(const struct move *move, unsigned index, unsigned teams,
                               enum partix_team team)
{
    uint64_t bytes = move->arrived ? *move->arrived : move->bytes;
    for (uint64_t at = (uint64_t)index * PARTIX_PIECE; at < bytes;
         at += (uint64_t)teams * PARTIX_PIECE)
        copy_bytes(&move->to, &move->from, at,
                   (uint32_t)(bytes - at < PARTIX_PIECE ? bytes - at : (uint64_t)PARTIX_PIECE),
                   team);
}

#endif
