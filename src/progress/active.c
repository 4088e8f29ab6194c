/* SPDX-License-Identifier: BSD-3-Clause */
#include "progress/active.h"

#include "base/clock.h"
#include "base/util.h"

#define FEW 256
#define REST 4           /* after a pass over many, in lengths of that pass */
#define REST_EACH_NS 400 /* at most, since a pass may have copied data or lost its core */

static LIST_HEAD(, flag_state) watched;
static uint64_t count, with_device, additions, next_pass;

void active_add(struct flag_state *state)
{
    additions++;
    if (!state->watched) {
        state->watched = true;
        count++;
        with_device += state->device != NULL;
        LIST_INSERT_HEAD(&watched, state, entry);
    }
}

void active_remove(struct flag_state *state)
{
    if (state->watched) {
        state->watched = false;
        count--;
        with_device -= state->device != NULL;
        LIST_REMOVE(state, entry);
    }
}

static bool poll_all(void (*settle)(struct partix_request *))
{
    bool worked = false;
    for (struct flag_state *state = LIST_FIRST(&watched), *next; state; state = next) {
        next = LIST_NEXT(state, entry);
        worked |= flags_poll(state);
        if (flags_idle(state))
            active_remove(state);
        settle(state->request);
    }
    return worked;
}

bool active_many(void)
{
    return count > FEW;
}

/* Without the rest, each call and each letter would cost a pass. */
bool active_poll(void (*settle)(struct partix_request *))
{
    if (!active_many())
        return poll_all(settle);
    uint64_t begin = clock_ns();
    if (begin < next_pass)
        return false;
    bool worked = poll_all(settle);
    uint64_t end = clock_ns();
    next_pass = end + min_u64(REST * (end - begin), count * REST_EACH_NS);
    return worked;
}

bool active_any(void)
{
    return !LIST_EMPTY(&watched);
}

bool active_needs_thread(void)
{
    return with_device > 0;
}

bool active_on_gpu(void)
{
    const struct flag_state *state;
    LIST_FOREACH (state, &watched, entry) {
        if (flags_on_gpu(state))
            return true;
    }
    return false;
}

uint64_t active_additions(void)
{
    return additions;
}
