/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How a leader learns the round, the route and whether the request has failed. Not a public API.
 *
 * Each load that depends on another costs a kernel about 0.3 us, so these come in batches, and a
 * call keeps what it has learnt.
 */
#ifndef PARTIX_STATE_H
#define PARTIX_STATE_H

#include <partix/view.h>

struct partix_state {
    uint64_t round; /* 0 if none is known to be active */
    uint64_t direct_from;
    bool failed;
};

PARTIX_INLINE int partix_misuse_class(enum partix_misuse cause)
{
    bool argument = cause == PARTIX_OUT_OF_RANGE || cause == PARTIX_BAD_ARGUMENT ||
                    cause == PARTIX_MARKED_TWICE;
    return argument ? MPI_ERR_ARG : MPI_ERR_REQUEST;
}

/* Fails the request, and returns the MPI class for the cause. */
PARTIX_INLINE int partix_refuse(const struct partix_view *view, enum partix_misuse cause,
                                int partition)
{
    if (partix_raise(&partix_counters_of(view)->failed, 1, PARTIX_GPU) == 0) {
        partix_store(&view->board->misuse, (uint64_t)(uint32_t)partition << 8 | (uint64_t)cause);
        partix_fence(PARTIX_SYSTEM); /* releases [misuse] ahead of this thread's later flags */
    }
    return partix_misuse_class(cause);
}

/* What the device knows. It keeps `round`, unless that is 0. */
PARTIX_INLINE struct partix_state partix_known(const struct partix_view *view, uint64_t round)
{
    const struct partix_counters *counters = partix_counters_of(view);
    uint64_t owned = partix_load(&counters->owned);
    uint64_t direct_from = partix_load(&counters->direct_from);
    struct partix_state state = {round ? round : owned, direct_from,
                                 partix_load(&counters->failed) != 0};
    return state;
}

/* The direct route, if the round takes it. Acquires [direct-route] without a fence: the description
 * has cache lines of its own, which nobody reads before `direct_from` is set, so no cache can hold
 * an older copy. */
PARTIX_INLINE const struct partix_direct *partix_direct_in(const struct partix_view *view,
                                                           struct partix_state state)
{
    return state.direct_from && state.round >= state.direct_from ? &partix_counters_of(view)->direct
                                                                 : NULL;
}

/* Takes note of a failure or a change of route in an outcome that was read from the board. */
PARTIX_INLINE void partix_note(const struct partix_view *view, uint64_t outcome,
                               struct partix_state *state)
{
    struct partix_counters *counters = partix_counters_of(view);
    if (outcome & PARTIX_FAILED) {
        partix_store(&counters->failed, 1);
        state->failed = true;
    } else if ((outcome & PARTIX_MOVED) && view->copies && !state->direct_from) {
        /* Acquires [outcome] and releases [direct-route]. Racing callers write equal words. */
        partix_acquired(&view->board->outcome);
        const uint64_t *from = (const uint64_t *)(const void *)&view->board->direct;
        uint64_t *to = (uint64_t *)(void *)&counters->direct;
        PARTIX_ROLLED
        for (size_t i = 0; i < sizeof(struct partix_direct) / sizeof(uint64_t); i++)
            partix_store(&to[i], partix_load(&from[i]));
        state->direct_from = outcome / 4 + 1;
        partix_release(&counters->direct_from, state->direct_from);
    }
}

/* Returns the active round or 0, and notes the outcome and the receiver's grant. The loads cross
 * PCIe together; the Start that they depend on happened before, so their order does not matter. */
PARTIX_INLINE uint64_t partix_read_board(const struct partix_view *view, struct partix_state *state)
{
    struct partix_counters *counters = partix_counters_of(view);
    const uint64_t *grant =
        state->direct_from && view->sends ? &counters->direct.notices->granted : NULL;
    uint64_t outcome = partix_load(&view->board->outcome);
    uint64_t finished = partix_load(&view->board->finished);
    uint64_t started = partix_load(&view->board->started);
    uint64_t granted = grant ? partix_load(grant) : 0;
    partix_note(view, outcome, state);
    if (!grant && state->direct_from && view->sends)
        granted = partix_load(&counters->direct.notices->granted);
    if (granted)
        partix_raise(&counters->granted, granted, counters->direct.job.scope);
    return started > finished ? started : 0;
}

/* The result of a read of the board that began after this call did. One caller at a time reads, for
 * all that were waiting. `asking` is odd during a read; `answer` holds the round above the low bits
 * of the count at which that read ended. */
PARTIX_INLINE uint64_t partix_ask_host(const struct partix_view *view, struct partix_state *state)
{
    struct partix_counters *counters = partix_counters_of(view);
#ifndef __CUDA_ARCH__
    if (view->request) /* a CPU reads it cheaply */
        return partix_read_board(view, state);
#endif
    uint64_t asking = partix_load(&counters->asking);
    for (uint16_t needed = (uint16_t)((asking + 3) / 2 * 2);;) {
        if (asking % 2 == 0 && partix_raise(&counters->asking, asking + 1, PARTIX_GPU) == asking) {
            uint64_t round = partix_read_board(view, state);
            partix_fence(PARTIX_GPU); /* releases [answer]: what was noted */
            partix_store(&counters->answer, round << 16 | (uint16_t)(asking + 2));
            partix_store(&counters->asking, asking + 2);
            return round;
        }
        asking = partix_load(&counters->asking);
        uint64_t answer = partix_load(&counters->answer);
        if ((int16_t)(uint16_t)(answer - needed) >= 0) {
            partix_acquired(&counters->answer); /* acquires [answer] */
            *state = partix_known(view, state->round);
            return answer >> 16;
        }
    }
}

/* Brings the state up to date. Returns false if no round is active. */
PARTIX_INLINE bool partix_update(const struct partix_view *view, struct partix_state *state)
{
    uint64_t active = partix_ask_host(view, state);
    if (state->round) /* another thread may have failed the request meanwhile */
        state->failed |= partix_load(&partix_counters_of(view)->failed) != 0;
    else
        state->round = active;
    return state->round != 0;
}

/* Whether a value of `granted` lets the sender write. Acquires [grant] without a fence: the writes
 * depend on that load, and a GPU does not speculate. */
PARTIX_INLINE bool partix_grants(uint64_t granted, uint64_t round)
{
    return granted >= round && granted != PARTIX_CLOSED;
}

#endif
