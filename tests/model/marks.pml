/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The flag protocol of a send: how kernels cache the round to avoid reading the control block, and
 * how the engine clears that cache (mark.h and rounds.h in include/partix/detail, cuda/kernels.h,
 * and state.c, relay.c and delivery.c in src/flags). In each round the host, a stream or a
 * persistent kernel starts and completes, and the host or a GPU thread marks each partition.
 */
#define PARTITIONS 2
#define ROUNDS 3

/* The control block and the flags. */
byte started, finished, cached, outcome, flags[PARTITIONS];

/* Device memory. */
byte owned, recent, marked[PARTITIONS];

/* The flag state (src/flags/state.h). */
byte round, completed, done, wanted, host_started, cpu_marked, forgotten, seen[PARTITIONS];
bool forgetting;

/* The application. */
byte actual, buffer[PARTITIONS];
bool launched[PARTITIONS];

inline raise(word, value, old)
{
    d_step { old = word; word = (value > old -> value : old) }
}

/* partix_check_mark and partix_plan_mark. */
proctype marker(byte p)
{
    byte known, hint, last;
end:
    do
    :: launched[p] ->
#ifndef FLAG_BEFORE_DATA
        buffer[p] = actual;
#endif
        hint = recent;
        known = owned;
        if
#ifdef TRUSTS_RECENT
        :: !known && hint -> known = hint
#else
        :: !known && hint -> known = (marked[p] < hint -> hint : 0)
#endif
        :: else
        fi;
        if
        :: !known ->
            last = finished;
            known = (started > last -> started : 0);
            raise(recent, known, last);
            if
            :: last < known -> cached = known
            :: else
            fi
        :: else
        fi;
        raise(marked[p], known, last);
        d_step { assert(known == actual && last < known); flags[p] = known }
#ifdef FLAG_BEFORE_DATA
        buffer[p] = actual;
#endif
        d_step { launched[p] = false; known = 0; hint = 0; last = 0 }
    od
}

inline take_mark(p)
{
    seen[p] < round && flags[p] == round -> assert(buffer[p] == round); seen[p] = round
}

#if defined(KEEPS_OWNED)
#define MISLED (cpu_marked == round)
#elif defined(KEEPS_RECENT)
#define MISLED (host_started != round)
#else
#define MISLED (host_started != round || cpu_marked == round)
#endif
#define REMEMBERS (cached == round && finished < round && MISLED && forgotten != round)

/* flags_poll. The engine keeps polling, so each enabled step is taken eventually. */
proctype engine()
{
end:
    do
    :: d_step { completed == round && started > round -> round++ }
    :: d_step { take_mark(0) }
    :: d_step { take_mark(1) }
    :: d_step {
        completed < round && seen[0] == round && seen[1] == round ->
        completed = round;
        outcome = round
       }
    :: d_step {
        done < round && completed == round && REMEMBERS && wanted >= round ->
        forgotten = round;
        forgetting = true
       }
#ifdef DONE_BEFORE_FORGOTTEN
    :: d_step { done < round && completed == round && !REMEMBERS -> done = round }
#else
    :: d_step { done < round && completed == round && !REMEMBERS && !forgetting -> done = round }
#endif
    od
}

/* Runs GPU_OP_CLEAR_ROUND. */
proctype internal_stream()
{
end:
    do
    :: forgetting -> owned = 0; recent = 0; forgetting = false
    od
}

inline begin_round()
{
    owned = actual;
    cached = actual;
    started = actual
}

inline mark(p)
{
    if
    :: launched[p] = true
    :: d_step { /* on the host, after flags_in_round has caught up */
        round == actual ->
        buffer[p] = actual;
        flags[p] = round;
        seen[p] = round;
        cpu_marked = round
       }
    fi
}

#define RETURNED (!launched[0] && !launched[1])

init
{
    bool running; /* a persistent kernel has started the round */
    atomic { run marker(0); run marker(1); run engine(); run internal_stream() }
    do
    :: actual == ROUNDS -> break
    :: else ->
        d_step { RETURNED -> actual++ }
        if
        :: running -> begin_round()
        :: !running -> d_step { host_started = started + 1; started = host_started }
        :: !running -> assert(started == finished); begin_round() /* start_round */
        fi;
        mark(0);
        mark(1);
        if
        :: wanted = actual; /* MPIX_Wait */
            d_step { done >= actual -> finished = done; running = false }
        :: outcome >= actual && RETURNED -> /* finish_round */
            owned = 0;
            recent = 0;
            d_step { finished = actual; running = false }
        :: d_step { outcome >= actual -> running = true } /* MPIX_Pnext_round */
        fi;
        assert(seen[0] == actual && seen[1] == actual)
    od
}
