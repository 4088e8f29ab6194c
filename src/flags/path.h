/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The two paths that a round with flag arrays can take. Every call needs the engine's lock.
 *
 *   relay.c        The engine turns marks into sends on the pair's route, and arrivals into flags.
 *   direct_path.c  Kernels copy between the two GPU buffers, and the engine covers the rest.
 *
 * A pair begins on the first, and may move to the second between two rounds; see gpu/direct.h.
 */
#ifndef PARTIX_FLAGS_PATH_H
#define PARTIX_FLAGS_PATH_H

#include "flags/state.h"

struct flag_path {
    const char *(*route_name)(const struct partix_request *request);

    /* Advances the link to a new round. `started` is the latest round that has been started. */
    void (*begin)(struct flag_state *state, uint64_t started);

    /* Does the engine's share of the round. Returns whether anything happened. */
    bool (*poll)(struct flag_state *state);

    /* Whether the engine has more to do before it can go on to another round. */
    bool (*busy)(const struct flag_state *state);

    /* Sends marked partitions. `on_device` says that their bytes have not reached staging. */
    void (*send)(struct flag_state *state, struct range partitions, bool on_device);

    /* Whether Pbuf_prepare may return. */
    bool (*prepared)(struct flag_state *state);

    /* Whether the round's bytes have all left the send buffer, or are all in the receive buffer. */
    bool (*is_whole)(const struct flag_state *state);

    /* For a round that is not whole: asks for a catch-up kernel if one is needed. */
    void (*catch_up)(struct flag_state *state);

    /* Tells the request's device which path the round takes. A receiver on the direct path also
     * grants the round to the sender's kernels. */
    void (*announce)(struct flag_state *state);

    /* The request has failed. Keeps the peer's kernels out of the buffer. */
    void (*stop)(struct flag_state *state);

    /* For the watchdog; see struct round_ops. `add_status` fills in what depends on the path. */
    void (*add_status)(struct flag_state *state, bool again, struct round_status *status);
    bool (*is_marked)(const struct flag_state *state, int partition);
};

extern const struct flag_path relay_path, direct_path;

/* The path that a given round takes. */
static inline const struct flag_path *flags_path_of(const struct flag_state *state, uint64_t round)
{
    return state->direct.first_round && round >= state->direct.first_round ? &direct_path
                                                                           : &relay_path;
}

/* The path of the link's present round. */
static inline const struct flag_path *flags_path(const struct flag_state *state)
{
    return flags_path_of(state, state->request->link.round);
}

#endif
