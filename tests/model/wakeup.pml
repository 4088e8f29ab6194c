/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The progress thread's sleep and wake-up (src/progress/thread.c). A caller enters the engine a few
 * times, leaves any kind of work behind, and then stays away for good. Peers send meanwhile. All
 * the work must get done, and the thread must end up asleep without a time limit.
 *
 * UCX promises no more than this: a poll takes some of the queued events, not all; arming is
 * refused if the descriptor is signalled or an event came since the last poll; and the descriptor
 * is signalled by the first event after arming, not by those that were queued before.
 */
#define CALLS 2
#define MESSAGES 3

/* Lengths of a nap, in order. */
#define AWAKE 0
#define RUNG 1
#define SHORTEST 2
#define HOLD 3
#define CALLER 4
#define FOREVER 5
#define MIN(a, b) ((a) < (b) -> (a) : (b))

/* UCX. */
byte queued;
bool fresh, armed, signalled;

/* The engine's work. A flag array is watched until its round is over. */
bool holding, in_flight, letter, watching, on_device;

bool spare, locked, doorbell, hurried, left_behind, caller_polled, added;
byte nap_length;

/* For the checks alone. */
byte waiting; /* the nap that the thread is really in */
byte ended;

#define LONGEST_NAP \
    (watching && on_device -> (spare -> AWAKE : SHORTEST) : \
     (holding -> HOLD : \
      (watching && spare -> AWAKE : (watching || in_flight -> CALLER : FOREVER))))
#define PRESSING(longest) (longest < CALLER || in_flight)

inline wire_progress()
{
    fresh = false;
    if
    :: queued -> queued--; worked = true
    :: else
    fi
}

/* Held partitions, sends and flags need a poll but give no event. Each takes two polls at most. */
bool ripe;

inline engine_poll(with_wire)
{
    if
    :: with_wire -> wire_progress()
    :: else
    fi;
    worked = worked || letter;
    letter = false;
    if
    :: !ripe -> ripe = holding || in_flight || watching
    :: ripe || holding || in_flight || watching ->
        if
        :: watching -> letter = true /* a request is settled, and writes to its own rank */
        :: true
        fi;
        watching = false;
        on_device = false;
        in_flight = (in_flight && !with_wire) || holding;
        holding = false;
        ripe = in_flight
    fi
}

inline await_event()
{
    atomic {
        waiting != FOREVER || doorbell || (listens && signalled) ->
        doorbell = false;
        waiting = AWAKE;
        listens = false
    }
}

/* take_turn, up to the arming. `spins` stands for the time since the last event. */
inline choose_nap()
{
    if
    :: with_wire = true
    :: nap_length == AWAKE -> with_wire = false
    fi;
    engine_poll(with_wire);
    spins = spare && (worked || added);
    added = false;
    if
    :: spins -> goto chosen
    :: true
    fi;
    polled = caller_polled;
    caller_polled = false;
    if
#if !defined(ARMS_UNDRAINED)
    :: !polled && !worked -> wire_progress()
#endif
    :: else
    fi;
    if
#if !defined(LEAVES_OWN_LETTER)
    :: !polled && !worked && letter -> letter = false; worked = true
#endif
    :: else
    fi;
    if
    :: worked && !polled -> goto chosen
    :: else
    fi;
    nap = LONGEST_NAP;
    hurried = left_behind || PRESSING(nap) || (hurried && lingers);
    left_behind = false;
    if
    :: nap <= SHORTEST -> nap = (holding -> HOLD : CALLER) /* as long as the quiet can make it */
    :: else
    fi;
    if
#ifdef SLEEPS_BESIDE_CALLER
    :: polled
#else
    :: polled -> nap = MIN(nap, (hurried -> HOLD : CALLER))
#endif
    :: else -> arms = true
    fi;
chosen:
    worked = false; spins = false; polled = false; with_wire = false; lingers = false
}

proctype thread()
{
    byte nap;
    bool worked, with_wire, polled, spins, lingers, arms, listens;
    do
    :: atomic { locked -> waiting = (spare || hurried -> HOLD : CALLER) }
        await_event()
    :: atomic {
        !locked ->
        locked = true;
        if
        :: lingers = true
        :: true
        fi;
        choose_nap()
       }
        atomic {
            if
#ifdef IGNORES_REFUSAL
            :: arms && (signalled || fresh) -> signalled = false; listens = true
#else
            :: arms && (signalled || fresh) ->
                signalled = false;
                wire_progress();
                nap = (worked -> AWAKE : MIN(nap, CALLER));
                worked = false
#endif
            :: arms && !signalled && !fresh -> armed = true; listens = true
            :: else
            fi;
            nap_length = nap;
            waiting = nap;
            nap = AWAKE;
            arms = false;
            locked = false
        }
        if
        :: waiting != AWAKE -> await_event()
        :: else
        fi
    od
}

proctype caller()
{
    byte calls, allowed;
    bool worked, ring;
    do
    :: break
    :: calls < CALLS ->
        atomic { !locked -> locked = true; calls++ }
        atomic {
            if
            :: caller_polled = true; engine_poll(true); worked = false
            :: true
            fi;
            if
            :: holding = true
            :: in_flight = true
            :: watching = true; added = true
            :: watching = true; on_device = true; added = true
            :: true
            fi
        }
        d_step { /* progress_leave */
            letter = false;
            allowed = LONGEST_NAP;
            ring = nap_length > allowed && (allowed > SHORTEST || nap_length == FOREVER || added);
            ring = ring || ((holding || in_flight) && nap_length > HOLD);
#ifdef RINGS_FOR_SENDS_ONLY
            ring = ring && (holding || in_flight);
#endif
            if
            :: PRESSING(allowed) ->
                left_behind = true;
#ifndef TRUSTS_NAP_LENGTH
                ring = ring || (!spare && !hurried);
#endif
                hurried = hurried || !spare
            :: else
            fi;
            nap_length = (ring -> RUNG : nap_length);
            allowed = 0;
            locked = false
        }
        d_step {
            doorbell = doorbell || ring;
            ring = false;
            /* A held partition leaves within the documented time. */
            assert(!holding || doorbell || waiting <= HOLD)
        }
    od;
    ended++
}

proctype peers()
{
    byte sent;
    do
    :: d_step {
        sent < MESSAGES ->
        sent++;
        queued++;
        fresh = true;
        signalled = signalled || armed;
        armed = false
       }
    :: break
    od;
    ended++
}

init
{
    atomic {
        if
        :: spare = true
        :: spare = false
        fi;
        run thread();
        run caller();
        run peers()
    }
}

#define NO_WORK (!queued && !holding && !in_flight && !letter && !watching)
ltl work_ends_and_the_thread_sleeps { [] (ended == 2 -> <>[] (NO_WORK && waiting == FOREVER)) }
