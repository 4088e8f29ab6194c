/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The staged route (src/route/staged.c). A partition is one byte that holds its round. Flags and
 * `front` keep the round modulo WRAP, as the code keeps 8 and 32 bits of it, and the run goes past
 * that. Each access to the channel is a step of its own.
 */
#ifndef SLOTS
#define SLOTS 2
#endif
#ifndef PARTITIONS
#define PARTITIONS 3
#endif
#ifdef STAMP_TOO_NARROW
#define WRAP SLOTS
#else
#define WRAP (2 * SLOTS)
#endif
#define ROUNDS (2 * SLOTS + 2)
#define ALL 255
#define SCATTERED 128
#define SLOT (round % SLOTS)
#define AT(p) (SLOT * PARTITIONS + (p))
#define STAMP (round % WRAP)

/* Small partitions have a draft. Large ones are their own draft, and are worth a scan. */
bool small;

byte receiver_round;
byte front_stamp[SLOTS], front[SLOTS];
byte flags[SLOTS * PARTITIONS], draft[SLOTS * PARTITIONS], payload[SLOTS * PARTITIONS];

/* For the checks alone. */
byte returned[PARTITIONS]; /* the last round in which the partition's Pready has returned */
byte ended;

/* show, of the value in `value`. */
inline move_front()
{
    i = shown & ~SCATTERED;
    do
    :: small && i < (value == ALL -> PARTITIONS : value & ~SCATTERED) ->
        d_step { payload[AT(i)] = draft[AT(i)]; i++ }
    :: else -> break
    od;
    atomic { shown = value; front_stamp[SLOT] = STAMP; front[SLOT] = shown; i = 0; value = 0 }
}

inline send_range()
{
#ifdef FLAG_BEFORE_DATA
    flags[AT(p)] = STAMP;
#endif
    draft[AT(p)] = round;
    d_step {
        flags[AT(p)] = STAMP;
        in_order = p == next && !(shown & SCATTERED);
        if
        :: in_order -> next++
        :: else -> singles++
        fi
    }
    if
    :: next + singles == PARTITIONS -> value = ALL; move_front()
    :: else ->
        if
        :: in_order && next - shown >= (small -> 2 : 1) -> value = next; move_front()
        :: !in_order && !small && !(shown & SCATTERED) -> value = shown | SCATTERED; move_front()
        :: else
        fi
    fi
}

proctype sender()
{
    byte round, shown, next, singles, p, i, value;
    bool in_order;
    do
    :: round == ROUNDS -> break
    :: else ->
        d_step { round++; shown = 0; next = 0; singles = 0 }
        do
        :: next + singles == PARTITIONS -> break
        :: else ->
            atomic {
                if
                :: returned[0] < round -> p = 0
                :: returned[1] < round -> p = 1
#if PARTITIONS > 2
                :: returned[2] < round -> p = 2
#endif
                fi
            }
            send_range();
            d_step { returned[p] = round; p = 0; in_order = false }
        od;
        /* advance */
#if defined(CREDIT_TOO_EARLY)
        receiver_round + SLOTS - 1 >= round
#elif defined(CREDIT_TOO_LATE)
        receiver_round > round + 1
#else
        receiver_round + SLOTS - 2 >= round
#endif
    od;
    ended++
}

/* The bytes are this round's, and a partition that the user has been given is left alone. */
inline copy_out(from_draft, at)
{
    assert((from_draft || !small -> draft[AT(at)] : payload[AT(at)]) == round);
    assert(!copied[at]);
    copied[at] = true
}

inline copy_out_in_order(from_draft)
{
    do
    :: d_step {
        in_order < (word == ALL -> PARTITIONS : word & ~SCATTERED) ->
        if
#ifndef COPIES_SINGLES_AGAIN
        :: tallied[in_order]
#endif
        :: else -> copy_out(from_draft, in_order)
        fi;
        in_order++
       }
    :: else -> break
    od
}

#define KNOWN(p) (complete || (p) < in_order || tallied[p])

inline arrived()
{
    if
    :: !KNOWN(p) && flags[AT(p)] == STAMP -> d_step { copy_out(true, p); tallied[p] = true }
    :: else -> assert(KNOWN(p) || !was_marked)
    fi
}

inline collect()
{
    d_step {
        complete = complete || (KNOWN(0) && KNOWN(1) && KNOWN(PARTITIONS - 1) &&
                                (tallied[0] || tallied[1] || tallied[PARTITIONS - 1]));
#ifdef FRONT_WITHOUT_ROUND
        word = front[SLOT]
#else
        word = (front_stamp[SLOT] == STAMP -> front[SLOT] : 0)
#endif
    }
    if
    :: complete
    :: else ->
        copy_out_in_order(false);
        complete = word == ALL;
        do
        :: !complete && (word & SCATTERED) && p < PARTITIONS -> arrived(); p++
        :: else -> break
        od;
        if
        :: true
        :: !complete -> /* stalled: copy_out_flagged */
            word = in_order;
            do
            :: word < PARTITIONS && flags[AT(word)] == STAMP -> word++
            :: else -> break
            od;
            complete = word == PARTITIONS && word > in_order;
            copy_out_in_order(true)
        fi
    fi
}

proctype receiver()
{
    byte round, in_order, word, p;
    bool complete, was_marked, tallied[PARTITIONS], copied[PARTITIONS];
    do
    :: round == ROUNDS -> break
    :: else ->
        d_step { round++; receiver_round = round }
        do
        :: complete -> break
        :: !complete ->
            if
            :: atomic { /* Parrived: true at once if the partition's Pready has returned */
                if
                :: !KNOWN(0) -> p = 0
                :: !KNOWN(1) -> p = 1
                :: !KNOWN(PARTITIONS - 1) -> p = PARTITIONS - 1
                fi;
                was_marked = returned[p] >= round
               }
               arrived()
            :: collect() /* Test */
            fi;
            atomic { p = 0; word = 0; was_marked = false }
        od;
        atomic {
            for (p : 0 .. PARTITIONS - 1) {
                assert(copied[p]);
                copied[p] = false;
                tallied[p] = false
            }
            p = 0; in_order = 0; complete = false
        }
    od;
    ended++
}

init
{
    atomic {
        if
        :: small = true
        :: small = false
        fi;
        run sender();
        run receiver()
    }
}

ltl fair_rounds_end { <> (ended == 2) }
