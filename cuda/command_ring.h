/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The memory through which streams and the helper thread coordinate enqueued messages, and the
 * kernels' side of that protocol. src/enqueue has the host's side.
 *
 * A stream posts commands to its device's command ring, whose order is the MPI matching order. The
 * helper replies in the message's completion record. A run is one transfer of a message: there is
 * one, or one for each launch of the message's graph.
 */
#ifndef PARTIX_CUDA_COMMAND_RING_H
#define PARTIX_CUDA_COMMAND_RING_H

#include "copy.h"

enum { COMMAND_RING_SLOTS = 1024, WORK_BATCH = 16 };

/* A command is the address of a completion record, plus a kind, plus a phase bit that flips on each
 * lap of the ring. */
enum command_kind {
    COMMAND_START = 0,   /* start a run */
    COMMAND_STATUS = 2,  /* write the user's MPI_Status */
    COMMAND_RELEASE = 4, /* the stream has finished with a message that is not in a graph */
    COMMAND_KINDS = 6,   /* mask of the kind */
    COMMAND_BITS = 7     /* mask of the kind and the phase bit */
};

/* In pinned memory. A full ring blocks a stream only until the helper next polls it. */
struct command_ring {
    uint64_t slots[COMMAND_RING_SLOTS];
    uint64_t taken; /* commands that the helper has consumed */
};

/* In device memory, where updates are atomic. */
struct command_ring_counters {
    uint64_t issued; /* command numbers handed out */
    uint64_t room;   /* commands below this number are known to have a free slot */
};

/* The progress of one message, in pinned memory. */
struct completion_record {
    uint64_t completed;       /* written by the helper: runs completed */
    uint64_t arrived;         /* written by the helper: bytes received into staging */
    uint64_t answered;        /* written by the helper: statuses delivered, one for each wait */
    uint64_t started, waited; /* written by a graph's kernels: runs started, and waited for */
    struct message *message;
};

/* A copy that a kernel makes between device memory and pinned memory. */
struct move {
    struct partix_buffer to, from;
    uint64_t bytes;
    uint64_t *arrived; /* device memory or null: the wait stores here a count to replace `bytes` */
};

/* The steps of a work item, in the order in which they run. */
enum step {
    STEP_AWAIT_PREVIOUS = 1, /* in a graph: waits until MPI has completed the previous run */
    STEP_AWAIT = 2,          /* waits until MPI has completed this run */
    STEP_MOVE = 4,           /* copies the payload to or from staging */
    STEP_START = 8,          /* posts COMMAND_START */
    STEP_RELEASE = 16        /* posts COMMAND_RELEASE */
};

/* What one warp does for one message. */
struct work_item {
    struct completion_record *record;
    struct move move;
    unsigned steps;              /* bits of enum step */
    bool in_graph, wants_status; /* `in_graph`: the message is in a graph */
};

/* The argument of partix_work_kernel. */
struct work_batch {
    struct command_ring *ring;
    struct command_ring_counters *counters;
    int count;
    struct work_item items[WORK_BATCH];
};

/* The phase bit of command `number`. It is 1 on the first lap, so a zeroed ring is empty. */
PARTIX_INLINE uint64_t command_ring_lap(uint64_t number)
{
    return ~(number / COMMAND_RING_SLOTS) & 1;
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

PARTIX_INLINE void post_command(const struct work_batch *batch,
                                const struct completion_record *record, enum command_kind kind)
{
    /* Acquires [enqueue-slot]. */
    uint64_t number = partix_add(&batch->counters->issued, 1, PARTIX_GPU);
    if (number >= COMMAND_RING_SLOTS && !partix_reached(&batch->counters->room, number + 1)) {
        uint64_t taken = await_word(&batch->ring->taken, number - COMMAND_RING_SLOTS + 1);
        /* Releases [enqueue-slot]. */
        partix_fence(PARTIX_GPU);
        partix_raise(&batch->counters->room, taken + COMMAND_RING_SLOTS, PARTIX_GPU);
    }
    /* Releases [enqueue-command]. */
    partix_release(&batch->ring->slots[number % COMMAND_RING_SLOTS],
                   (uintptr_t)record + kind + command_ring_lap(number));
}

PARTIX_INLINE void await_previous_run(struct completion_record *record)
{
    uint64_t started = partix_load(&record->started);
    await_word(&record->completed, started);
    partix_store(&record->started, started + 1);
}

/* Waits for the run to complete, and for its status if wanted. Returns the bytes to unpack. */
PARTIX_INLINE uint64_t await_run(const struct work_batch *batch, const struct work_item *item)
{
    struct completion_record *record = item->record;
    uint64_t run = item->in_graph ? partix_load(&record->waited) + 1 : 1;
    await_word(&record->completed, run);
    if (item->in_graph)
        partix_store(&record->waited, run);
    if (item->wants_status) {
        post_command(batch, record, COMMAND_STATUS);
        await_word(&record->answered, run);
    }
    uint64_t arrived = item->move.bytes ? partix_load(&record->arrived) : 0;
    if (item->move.arrived)
        partix_store(item->move.arrived, arrived);
    return arrived;
}

PARTIX_INLINE void run_work_item(const struct work_batch *batch, const struct work_item *item,
                                 enum partix_team team)
{
    bool leads = partix_leads(team);
    uint64_t bytes = item->move.bytes;
    if (leads && item->steps & STEP_AWAIT_PREVIOUS)
        await_previous_run(item->record);
    if (leads && item->steps & STEP_AWAIT)
        bytes = await_run(batch, item);
    if (item->steps & STEP_MOVE) {
        copy_bytes(&item->move.to, &item->move.from, 0, partix_team_share(team, (uint32_t)bytes),
                   team);
        partix_team_sync(team);
    }
    if (leads && item->steps & (STEP_START | STEP_RELEASE))
        post_command(batch, item->record,
                     item->steps & STEP_START ? COMMAND_START : COMMAND_RELEASE);
}

/* Copies the share of team `index` out of `teams`: every teams-th piece. */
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
