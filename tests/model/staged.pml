/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The staged route (src/route/staged.c). A partition is one byte that holds its round. Flags and
 * the watermark keep the round modulo WRAP, as the code keeps 8 and 32 bits of it, and the run goes
 * past that. Each access to the channel is a step of its own.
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

/* Small partitions go through the bounce buffer. For large ones `bounce` is the payload itself,
 * and Wait scans their flags when they come out of order. */
bool small;

byte receiver_round;
byte watermark_stamp[SLOTS], watermark[SLOTS];
byte flags[SLOTS * PARTITIONS], bounce[SLOTS * PARTITIONS], payload[SLOTS * PARTITIONS];

/* For the checks alone. */
byte returned[PARTITIONS]; /* the last round in which the partition's Pready has returned */
byte ended;

/* publish, with `value` as the new watermark. */
inline publish()
{
    i = published & ~SCATTERED;
    do
    :: small && i < (value == ALL -> PARTITIONS : value & ~SCATTERED) ->
        d_step { payload[AT(i)] = bounce[AT(i)]; i++ }
    :: else -> break
    od;
    atomic {
        published = value; watermark_stamp[SLOT] = STAMP; watermark[SLOT] = published;
        i = 0; value = 0
    }
}

inline send_range()
{
#ifdef FLAG_BEFORE_DATA
    flags[AT(p)] = STAMP;
#endif
    bounce[AT(p)] = round;
    d_step {
        flags[AT(p)] = STAMP;
        in_order = p == next && !(published & SCATTERED);
        if
        :: in_order -> next++
        :: else -> singles++
        fi
    }
    if
    :: next + singles == PARTITIONS -> value = ALL; publish()
    :: else ->
        if
        :: in_order && next - published >= (small -> 2 : 1) -> value = next; publish()
        :: !in_order && !small && !(published & SCATTERED) ->
            value = published | SCATTERED; publish()
        :: else
        fi
    fi
}

proctype sender()
{
    byte round, published, next, singles, p, i, value;
    bool in_order;
    do
    :: round == ROUNDS -> break
    :: else ->
        d_step { round++; published = 0; next = 0; singles = 0 }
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

/* Checks that the bytes are this round's, and that no partition is copied twice. */
inline copy_out(from_bounce, at)
{
    assert((from_bounce || !small -> bounce[AT(at)] : payload[AT(at)]) == round);
    assert(!copied[at]);
    copied[at] = true
}

inline copy_out_in_order(from_bounce)
{
    do
    :: d_step {
        in_order < (word == ALL -> PARTITIONS : word & ~SCATTERED) ->
        if
#ifndef COPIES_SINGLES_AGAIN
        :: counted[in_order]
#endif
        :: else -> copy_out(from_bounce, in_order)
        fi;
        in_order++
       }
    :: else -> break
    od
}

#define KNOWN(p) (complete || (p) < in_order || counted[p])

inline arrived()
{
    if
    :: !KNOWN(p) && flags[AT(p)] == STAMP -> d_step { copy_out(true, p); counted[p] = true }
    :: else -> assert(KNOWN(p) || !was_marked)
    fi
}

inline collect()
{
    d_step {
        complete = complete || (KNOWN(0) && KNOWN(1) && KNOWN(PARTITIONS - 1) &&
                                (counted[0] || counted[1] || counted[PARTITIONS - 1]));
#ifdef WATERMARK_WITHOUT_ROUND
        word = watermark[SLOT]
#else
        word = (watermark_stamp[SLOT] == STAMP -> watermark[SLOT] : 0)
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
    bool complete, was_marked, counted[PARTITIONS], copied[PARTITIONS];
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
                counted[p] = false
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
