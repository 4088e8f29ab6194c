/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How a team's leader finds the current round, the route and whether the request has failed. Not a
 * public API.
 *
 * Each load that depends on another costs a kernel about 0.3 us, so independent loads are issued in
 * batches. The slow paths put their results in the counters, and their callers read the counters
 * again; that saves registers.
 */
#ifndef PARTIX_DETAIL_STATE_H
#define PARTIX_DETAIL_STATE_H

#include <partix/detail/verdict.h>

struct partix_state {
    uint64_t round; /* 0 if none is known to be active */
    bool direct;    /* that round takes the direct path */
    bool failed;
};

/* The state of `round` according to the counters alone, with no read across PCIe. If `round` is 0,
 * uses the round that the device has started, if any. */
PARTIX_INLINE struct partix_state partix_cached_state(const struct partix_view *view,
                                                      uint64_t round)
{
    const struct partix_counters *counters = partix_counters_of(view);
    uint64_t owned = partix_load(&counters->owned);
    uint64_t direct_from = partix_load(&counters->direct_from);
    uint64_t failed = partix_load(&counters->failed);
    round = round ? round : owned;
    struct partix_state state = {round, direct_from - 1 < round, failed != 0};
    return state;
}

/* The direct path's description, for a caller that has seen `direct_from` set. Acquires
 * [direct-route] without a fence: the description has cache lines of its own, which nobody reads
 * before `direct_from` is set, so no cache can hold an older copy. */
PARTIX_INLINE const struct partix_direct *partix_direct_of(const struct partix_view *view)
{
    return &partix_counters_of(view)->direct;
}

/* The direct path's job or the staging job. Device code selects between two offsets, because two
 * pointers would take four registers. */
PARTIX_INLINE const struct partix_job *partix_job_of(const struct partix_view *view, bool direct)
{
#ifdef PARTIX_ON_DEVICE
    uint32_t offset = direct ? offsetof(struct partix_block, counters.direct.job)
                             : offsetof(struct partix_block, view.staging);
    PARTIX_FORGET_VALUE(offset);
    return (const struct partix_job *)(const void *)((const char *)view + offset);
#else
    return direct ? &partix_direct_of(view)->job : &view->staging;
#endif
}

/* Copies a failure or a change of route from the control block's `outcome` into the counters.
 * Returns true if the counters did not have the new route yet. */
PARTIX_INLINE bool partix_record_outcome(const struct partix_view *view, uint64_t outcome)
{
    struct partix_counters *counters = partix_counters_of(view);
    if (outcome & PARTIX_FAILED)
        partix_store(&counters->failed, 1);
    if (outcome % 4 != PARTIX_MOVED || !view->copies || partix_load(&counters->direct_from))
        return false;
    /* Acquires [outcome] and releases [direct-route]. Racing callers write equal words. */
    partix_acquired(&view->control->outcome);
    PARTIX_ROLLED
    for (uint32_t i = 0; i < sizeof(struct partix_direct) / sizeof(uint64_t); i++) {
        PARTIX_FORGET_VALUE(i);
        partix_store((uint64_t *)(void *)&counters->direct + i,
                     partix_load((const uint64_t *)(const void *)&view->control->direct + i));
    }
    partix_store(&counters->direct_done, (uintptr_t)view->control->direct.job.done);
    partix_release(&counters->direct_from, outcome / 4 + 1);
    return true;
}

/* Reads the control block and returns the active round, or 0. Also records the outcome and the
 * receiver's grant in the counters. The loads cross PCIe together; the Start that they depend on
 * happened before, so their order does not matter. */
PARTIX_INLINE uint64_t partix_read_control(const struct partix_view *view)
{
    struct partix_counters *counters = partix_counters_of(view);
    PARTIX_ROLLED
    for (;;) {
        const struct partix_control_block *control = view->control;
        const uint64_t *grant = view->sends && partix_load(&counters->direct_from)
                                    ? &counters->direct.copy_status->granted
                                    : NULL;
        uint64_t granted = grant ? partix_load(grant) : 0;
        uint64_t outcome = partix_load(&control->outcome);
        uint64_t finished = partix_load(&control->finished);
        uint64_t started = partix_load(&control->started);
        if (granted)
            partix_raise(&counters->granted, granted, counters->direct.job.scope);
        if (!partix_record_outcome(view, outcome))
            return started > finished ? started : 0;
    }
}

/* Returns the result of a partix_read_control that began after this call did. Reads across PCIe are
 * slow, so one caller at a time reads on behalf of all that are waiting.
 *
 * `asking` is incremented before and after each read, so it is odd during one. `answer` holds round
 * << 16, plus the low 16 bits of `asking` at the end of that read. */
PARTIX_INLINE uint64_t partix_ask_host(const struct partix_view *view)
{
    struct partix_counters *counters = partix_counters_of(view);
#ifndef PARTIX_ON_DEVICE
    if (view->request) /* a CPU reads the control block cheaply */
        return partix_read_control(view);
#endif
    uint64_t asking = partix_load(&counters->asking);
    uint16_t needed = (uint16_t)((asking + 3) / 2 * 2);
    PARTIX_ROLLED
    while (asking % 2 || partix_raise(&counters->asking, asking + 1, PARTIX_GPU) != asking) {
        asking = partix_load(&counters->asking);
        uint64_t answer = partix_load(&counters->answer);
        if ((int16_t)(uint16_t)(answer - needed) >= 0) {
            partix_acquired(&counters->answer); /* acquires [answer] */
            return answer >> 16;
        }
    }
    uint64_t round = partix_read_control(view);
    asking = partix_load(&counters->asking) + 1;
    partix_fence(PARTIX_GPU); /* releases [answer]: the updated counters */
    partix_store(&counters->answer, round << 16 | (uint16_t)asking);
    partix_store(&counters->asking, asking);
    return round;
}

/* Whether this value of `granted` lets the sender write the receive buffer in `round`. Acquires
 * [grant] without a fence: the writes depend on the load of `granted`, and a GPU does not
 * speculate. */
PARTIX_INLINE bool partix_grants(uint64_t granted, uint64_t round)
{
    return granted >= round && granted != PARTIX_CLOSED;
}

#endif
