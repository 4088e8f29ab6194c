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

/* Lengths of a sleep, shortest first. */
#define AWAKE 0
#define WOKEN 1
#define SHORTEST 2
#define HOLD 3
#define CALLER 4
#define FOREVER 5
#define MIN(a, b) ((a) < (b) -> (a) : (b))

/* UCX. */
byte queued;
bool fresh, armed, signalled;

/* The engine's work. A flag array stays in the active list until its round is over. */
bool holding, in_flight, own_message, flags_active, on_device;

bool spare, locked, wake_event, hurried, left_behind, caller_polled, added;
byte sleep_length;

/* For the checks alone. */
byte waiting; /* the length of the sleep that the thread is really in */
byte ended;

#define LONGEST_SLEEP \
    (flags_active && on_device -> (spare -> AWAKE : SHORTEST) : \
     (holding -> HOLD : \
      (flags_active && spare -> AWAKE : (flags_active || in_flight -> CALLER : FOREVER))))
#define PRESSING(longest) (longest < CALLER || in_flight)

inline transport_progress()
{
    fresh = false;
    if
    :: queued -> queued--; worked = true
    :: else
    fi
}

/* Held partitions, sends and flags need a poll but give no event. Each takes two polls at most. */
bool ripe;

inline engine_poll(with_transport)
{
    if
    :: with_transport -> transport_progress()
    :: else
    fi;
    worked = worked || own_message;
    own_message = false;
    if
    :: !ripe -> ripe = holding || in_flight || flags_active
    :: ripe || holding || in_flight || flags_active ->
        if
        :: flags_active -> own_message = true /* a control message to this rank */
        :: true
        fi;
        flags_active = false;
        on_device = false;
        in_flight = (in_flight && !with_transport) || holding;
        holding = false;
        ripe = in_flight
    fi
}

inline await_event()
{
    atomic {
        waiting != FOREVER || wake_event || (listens && signalled) ->
        wake_event = false;
        waiting = AWAKE;
        listens = false
    }
}

/* take_turn, up to the arming. `spins` stands for the time since the last event. */
inline choose_sleep()
{
    if
    :: with_transport = true
    :: sleep_length == AWAKE -> with_transport = false
    fi;
    engine_poll(with_transport);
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
    :: !polled && !worked -> transport_progress()
#endif
    :: else
    fi;
    if
#if !defined(LEAVES_OWN_MESSAGE)
    :: !polled && !worked && own_message -> own_message = false; worked = true
#endif
    :: else
    fi;
    if
    :: worked && !polled -> goto chosen
    :: else
    fi;
    duration = LONGEST_SLEEP;
    hurried = left_behind || PRESSING(duration) || (hurried && lingers);
    left_behind = false;
    if
    :: duration <= SHORTEST -> duration = (holding -> HOLD : CALLER) /* its upper limit */
    :: else
    fi;
    if
#ifdef SLEEPS_BESIDE_CALLER
    :: polled
#else
    :: polled -> duration = MIN(duration, (hurried -> HOLD : CALLER))
#endif
    :: else -> arms = true
    fi;
chosen:
    worked = false; spins = false; polled = false; with_transport = false; lingers = false
}

proctype thread()
{
    byte duration;
    bool worked, with_transport, polled, spins, lingers, arms, listens;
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
        choose_sleep()
       }
        atomic {
            if
#ifdef IGNORES_REFUSAL
            :: arms && (signalled || fresh) -> signalled = false; listens = true
#else
            :: arms && (signalled || fresh) ->
                signalled = false;
                transport_progress();
                duration = (worked -> AWAKE : MIN(duration, CALLER));
                worked = false
#endif
            :: arms && !signalled && !fresh -> armed = true; listens = true
            :: else
            fi;
            sleep_length = duration;
            waiting = duration;
            duration = AWAKE;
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
    bool worked, wakes;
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
            :: flags_active = true; added = true
            :: flags_active = true; on_device = true; added = true
            :: true
            fi
        }
        d_step { /* progress_leave */
            own_message = false;
            allowed = LONGEST_SLEEP;
            wakes = sleep_length > allowed &&
                    (allowed > SHORTEST || sleep_length == FOREVER || added);
            wakes = wakes || ((holding || in_flight) && sleep_length > HOLD);
#ifdef WAKES_FOR_SENDS_ONLY
            wakes = wakes && (holding || in_flight);
#endif
            if
            :: PRESSING(allowed) ->
                left_behind = true;
#ifndef TRUSTS_SLEEP_LENGTH
                wakes = wakes || (!spare && !hurried);
#endif
                hurried = hurried || !spare
            :: else
            fi;
            sleep_length = (wakes -> WOKEN : sleep_length);
            allowed = 0;
            locked = false
        }
        d_step {
            wake_event = wake_event || wakes;
            wakes = false;
            /* A held partition leaves within the documented time. */
            assert(!holding || wake_event || waiting <= HOLD)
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

#define NO_WORK (!queued && !holding && !in_flight && !own_message && !flags_active)
ltl work_ends_and_the_thread_sleeps { [] (ended == 2 -> <>[] (NO_WORK && waiting == FOREVER)) }
