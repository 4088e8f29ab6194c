/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Matching and the control messages of a pair (match.c and pairing.c in src/pair, engine_update in
 * src/progress/engine.c). Two ranks make INITS inits each on one key, and start and free them in
 * any order. With FAILURES, a request may fail at any time and sizes may differ. Every call holds
 * its rank's engine lock, so each is one step. A round stands for a transfer that needs both sides.
 *
 * When nothing more can happen, each request must be gone, or be waiting for an init that the other
 * rank never made.
 */
#ifndef INITS
#define INITS 2
#endif
#ifndef ROUNDS
#define ROUNDS 1
#endif
#define SENDS 0
#define RECEIVES 1
#define NONE 255
#define OTHER(id) (1 - (id) / INITS)
#define QUEUE(side, at) order[(side) * INITS + (at)]

mtype = { INIT, WITHDRAW, OFFER, PROPOSE, CONFIRM, FAIL, CLOSE };

/* To each side: kind, to, from, value. Sends have the ids below INITS. */
chan inbox[2] = [6 * INITS] of { mtype, byte, byte, byte };

typedef Request {
    byte round, completed;
    byte peer = NONE, last_good = NONE, last_good_sent = NONE;
    bit exists, routed, failed_here, freed, close_sent, peer_closed
};
Request request[2 * INITS];
byte made[2];

/* The receiving rank's queues. Entries at one position face each other. */
byte order[2 * INITS], length[2];
bit started[2 * INITS], withdrawn[2 * INITS];

/* For the checks alone. */
bit sizes_differ;
byte engaged[2 * INITS]; /* the last round that the side has begun on its route */

hidden byte at, k, s, r, kind, to, from, value, me, caller, skipped, displaced;

#define R request[me]
#define FAILED(id) \
    (request[id].last_good != NONE && \
     (request[id].round > request[id].last_good || request[id].failed_here))

inline post(message_kind, number)
{
    inbox[OTHER(me)] ! message_kind, R.peer, me, number
}

inline link_fail(good, here)
{
    if
    :: R.last_good == NONE -> R.failed_here = here
    :: else
    fi;
    R.last_good = (good < R.last_good -> good : R.last_good)
}

inline tell_failure()
{
    if
    :: R.peer != NONE && R.failed_here && R.last_good < R.last_good_sent ->
        R.last_good_sent = R.last_good;
        post(FAIL, R.last_good)
    :: else
    fi
}

inline discard(side)
{
    length[side]--;
    for (k : at .. INITS - 1) {
        QUEUE(side, k) = (k < length[side] -> QUEUE(side, k + 1) : 0)
    }
}

/* Pairs keep the order of the init calls, unless an init has started opposite a tombstone. */
inline find_displaced()
{
    displaced = false;
    for (k : 0 .. INITS - 1) {
        displaced = displaced || (withdrawn[k] && started[k + INITS]) ||
                    (started[k] && withdrawn[k + INITS])
    }
    skip
}

inline on_match()
{
    assert(request[r].exists && request[r].peer == NONE);
    find_displaced();
    assert(displaced || r == s + INITS);
    caller = me;
    me = r;
    R.peer = s;
    if
    :: sizes_differ -> link_fail(0, true)
    :: else
    fi;
    if
    :: FAILED(me) -> tell_failure()
    :: else -> post(PROPOSE, 0)
    fi;
    me = caller
}

#ifdef SKIPS_AT_ONCE
#define SKIPS(entry, opposite) (withdrawn[entry] && !withdrawn[opposite])
#elif defined(NEVER_SKIPS)
#define SKIPS(entry, opposite) false
#else
#define SKIPS(entry, opposite) (withdrawn[entry] && started[opposite])
#endif

/* Decides the entry of `id` and its opposite, and after a skip all later pairs. */
inline resolve(id)
{
    at = 0;
    do
    :: QUEUE(id / INITS, at) != id -> at++
    :: else -> break
    od;
    skipped = false;
    do
    :: at < length[SENDS] && at < length[RECEIVES] ->
        s = QUEUE(SENDS, at);
        r = QUEUE(RECEIVES, at);
        if
        :: SKIPS(s, r) -> discard(SENDS); skipped = true
        :: SKIPS(r, s) -> discard(RECEIVES); skipped = true
        :: started[s] && started[r] -> on_match(); discard(SENDS); discard(RECEIVES)
        :: withdrawn[s] && withdrawn[r] -> discard(SENDS); discard(RECEIVES)
        :: else -> at++
        fi;
        if
#ifndef SKIP_DECIDES_NO_MORE
        :: skipped
#endif
        :: else -> break
        fi
    :: else -> break
    od;

    /* A pair that has started does not wait for earlier inits, which may never start. */
    find_displaced();
    for (at : 0 .. length[SENDS] - 1) {
        assert(displaced || !started[QUEUE(SENDS, at)] || !started[QUEUE(SENDS, at) + INITS])
    }
    skip
}

inline match_add(id)
{
    QUEUE(id / INITS, length[id / INITS]) = id;
    length[id / INITS]++
}

inline begin_round()
{
    R.round++;
    if
    :: R.routed -> engaged[me] = R.round
    :: !R.routed && R.round == 1 && me < INITS -> post(OFFER, 0)
    :: !R.routed && R.round == 1 && me >= INITS -> started[me] = true; resolve(me)
    :: else
    fi
}

inline destroy()
{
    /* The peer may touch this side's channel and buffer until it has been freed itself. */
    assert(R.peer == NONE || !request[R.peer].exists || request[R.peer].freed);
    R.exists = false; R.round = 0; R.completed = 0; R.peer = NONE; R.last_good = NONE;
    R.routed = false; R.failed_here = false; R.last_good_sent = NONE;
    R.freed = false; R.close_sent = false; R.peer_closed = false
}

/* engine_update. */
inline settle()
{
    tell_failure();
    if
    :: R.freed && R.round == 0 ->
        if
#ifdef FREES_IN_SILENCE
        :: me < INITS
#else
        :: me < INITS -> post(WITHDRAW, 0)
#endif
        :: else -> withdrawn[me] = true; resolve(me)
        fi;
        destroy()
    :: R.freed && R.round > 0 ->
        if
        :: R.peer != NONE && !R.close_sent -> R.close_sent = true; post(CLOSE, R.round)
        :: else
        fi;
        if
#ifdef LEAVES_BEFORE_CLOSE
        :: R.close_sent -> destroy()
#else
        :: R.close_sent && R.peer_closed -> destroy()
#endif
        :: else
        fi
    :: else
    fi
}

inline read_addressed()
{
    me = to;
    assert(R.exists && (R.peer == NONE || R.peer == from));
    R.peer = from;
    if
    :: kind == FAIL -> link_fail(value, false)
    :: kind == CLOSE ->
        R.peer_closed = true;
#ifdef CLOSE_FAILS_ITS_LAST_ROUND
        value--;
#endif
#ifndef CLOSE_FAILS_NOTHING
        link_fail(value, false)
#endif
    :: (kind == PROPOSE || kind == CONFIRM) && !FAILED(me) ->
        if
        :: kind == PROPOSE -> post(CONFIRM, 0)
        :: else
        fi;
        R.routed = true;
        engaged[me] = R.round
    :: else
    fi;
#ifndef MESSAGE_DOES_NOT_SETTLE
    settle()
#endif
}

proctype engine(bit side)
{
end:
    do
    :: d_step {
        inbox[side] ? kind, to, from, value;
        if
        :: kind == INIT -> match_add(from)
        :: kind == OFFER -> started[from] = true; resolve(from)
        :: kind == WITHDRAW -> withdrawn[from] = true; resolve(from)
        :: kind == FAIL && !request[to].exists /* a later FAIL can follow CLOSE */
        :: else -> read_addressed()
        fi
       }
    od
}

#define IDLE (request[id].completed == request[id].round)

proctype user(byte id)
{
    d_step {
        made[id / INITS] == id % INITS ->
        me = id;
        made[id / INITS]++;
        R.exists = true;
        if
        :: me < INITS -> post(INIT, 0)
        :: else -> match_add(me)
        fi
    }
end:
    do
    :: d_step { IDLE && !FAILED(id) && request[id].round < ROUNDS -> me = id; begin_round() }
    :: d_step { /* Wait succeeds */
        !IDLE && !FAILED(id) && request[id].routed &&
        engaged[request[id].peer] >= request[id].round ->
        request[id].completed++
       }
#ifdef FAILURES
    :: d_step { /* misuse; only the handshake can carry a failure before the first round */
        !FAILED(id) ->
        me = id;
        link_fail(R.completed, true);
        if
        :: R.round == 0 -> begin_round()
        :: else
        fi;
        tell_failure()
       }
#endif
    :: IDLE || FAILED(id) ->
        d_step {
#ifndef FAILURES
            /* Only a round that the peer never started may fail. */
            assert(!FAILED(id) || engaged[request[id].peer] < request[id].round);
#endif
            me = id;
            R.freed = true;
            settle()
        }
        break
    od
}

init
{
    atomic {
#ifdef FAILURES
        if
        :: sizes_differ = true
        :: true
        fi;
#endif
        run engine(SENDS);
        run engine(RECEIVES);
        for (k : 0 .. 2 * INITS - 1) {
            run user(k)
        }
    }
    timeout;
    d_step {
        for (me : 0 .. 2 * INITS - 1) {
            assert(!R.exists || (started[me] && R.peer == NONE && length[OTHER(me)] == 0))
        }
        assert(length[SENDS] == 0 || length[RECEIVES] == 0)
    }
}
