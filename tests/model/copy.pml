/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The claim log of the single-copy and mapped routes (src/route/copy.c). A partition is one byte
 * that holds its round. Each access to the channel or to a buffer is a step of its own.
 *
 * With FAILURES, a copy may be refused and either side may fail in mid-round. Without, one side may
 * stay away from the library until the other has finished the round alone, and the sender may
 * pause until the receiver has seen the partition that it marked last.
 */
#define PARTITIONS 2
#define ROUNDS 2
#define RECEIVER 0
#define SENDER 1
#define NOBODY 2
#define IDLE 255
#define ABORTED 128
#define MIN(a, b) ((a) < (b) -> (a) : (b))
#define BASE ((round - 1) * PARTITIONS)
#define END (round * PARTITIONS)
#define LIMIT MIN(known, END)

byte piece;
byte receiver_round, logged, announced, claimed, copying[2] = IDLE, log[PARTITIONS];
byte source[PARTITIONS], target[PARTITIONS];

bool failed[2]; /* link_failed. A side learns of the other's failure at any later time. */

/* For the checks alone. */
byte lent[2];     /* the round in which the library may access the buffer, or 0 */
byte finished[2]; /* the last round completed */
byte away = NOBODY, ended;
byte awaited = NOBODY; /* the partition that the sender waits for the receiver to see */

/* Claims and copies one piece, up to `known`: the end of the log as this side knows it. */
inline carry(me)
{
    from = claimed;
    if
    :: from >= LIMIT
    :: else ->
        do
        ::
#ifndef CLAIMS_BEFORE_SHOWING
            copying[me] = from;
#endif
            atomic {
                if
                :: from >= LIMIT -> to = from; break
#ifdef CLAIM_NOT_ATOMIC
                :: from < LIMIT -> claimed = MIN(from + piece, LIMIT); to = claimed; break
#else
                :: from < LIMIT && claimed == from ->
                    claimed = MIN(from + piece, LIMIT); to = claimed; break
#endif
                :: else -> from = claimed
                fi
            }
        od;
#ifdef CLAIMS_BEFORE_SHOWING
        copying[me] = from;
#endif
        do
        :: from == to -> break
        :: d_step { from < to -> p = log[from - BASE] }
            d_step {
                assert(lent[SENDER] == round && lent[RECEIVER] == round);
                assert(source[p] == round && target[p] != round);
                target[p] = round;
                from++; p = 0
            }
#ifdef FAILURES
        :: from < to ->
            failed[me] = true;
            claimed = ABORTED | BASE;
            break
#endif
        od;
        copying[me] = IDLE
    fi;
    atomic { from = 0; to = 0 }
}

inline copied_so_far(me)
{
    copied = claimed & ~ABORTED;
    copied = MIN(copied, copying[1 - me]);
#ifndef NO_SECOND_LOOK
    copied = MIN(copied, claimed & ~ABORTED)
#endif
}

inline abort_round(me)
{
    claimed = claimed | ABORTED;
#ifndef ABORT_DOES_NOT_WAIT
    copying[1 - me] == IDLE;
#endif
    lent[me] = 0
}

inline may_fail(me)
{
#ifdef FAILURES
    if
    :: failed[me] = true
    :: !failed[1 - me] /* so that the peer's failure is seen eventually */
    fi
#else
    skip
#endif
}

proctype sender()
{
    byte round, entries, known, from, to, p, copied;
    do
    :: round == ROUNDS -> break
    :: else ->
        d_step { round++; lent[SENDER] = round; entries = 0 }
        do
        :: entries == PARTITIONS -> break
        :: else ->
            atomic {
                if
                :: source[0] < round -> p = 0
                :: source[1] < round -> p = 1
                fi;
                source[p] = round
            }
#ifdef END_BEFORE_ENTRY
            logged = BASE + entries + 1;
#endif
            d_step { log[entries] = p; entries++; known++; p = 0 }
            logged = BASE + entries;
            if
            :: entries < PARTITIONS /* less than a step */
            :: announced = BASE + entries;
                if
                :: true
#ifdef NO_GRANT
                :: carry(SENDER)
#else
                :: receiver_round >= round -> carry(SENDER) /* the backlog */
#endif
                fi
            fi;
#ifndef FAILURES
            if
            :: true
            :: d_step {
                away == NOBODY && entries == 1 && finished[RECEIVER] == round - 1 ->
                awaited = log[0]
               }
                awaited == NOBODY
            fi
#endif
        od;
        away != SENDER || finished[RECEIVER] >= round;
        do
        :: failed[SENDER] -> abort_round(SENDER); goto out
        :: else ->
            if
            :: receiver_round >= round ->
                carry(SENDER);
                copied_so_far(SENDER);
                if
                :: atomic { copied >= END -> copied = 0; break }
                :: else -> copied = 0
                fi
            :: else
            fi;
            may_fail(SENDER)
        od;
        atomic {
            assert(target[0] >= round && target[1] >= round);
            lent[SENDER] = 0;
            finished[SENDER] = round
        }
    od;
out:
    ended++
}

inline advance()
{
#ifdef PARRIVED_READS_ANNOUNCED
    known = announced;
#else
    if
    :: known = logged /* eager, or stalled */
    :: !eager -> known = announced
    fi;
#endif
    if
    :: known <= BASE
    :: else ->
        carry(RECEIVER);
        if
        :: known < END && !eager
        :: else ->
            copied_so_far(RECEIVER);
            complete = copied >= END;
            do
            :: d_step {
                eager && !complete && BASE + counted < copied ->
                is_counted[log[counted]] = true;
                assert(target[log[counted]] == round);
                counted++
               }
            :: else -> break
            od
        fi
    fi;
    atomic { known = 0; copied = 0; eager = false }
}

proctype receiver()
{
    byte round, from, to, p, copied, known, counted;
    bool eager, complete, is_counted[PARTITIONS];
    do
    :: round == ROUNDS -> break
    :: else ->
        d_step { round++; lent[RECEIVER] = round; receiver_round = round }
        away != RECEIVER || finished[SENDER] >= round;
        do
        :: complete -> break
        :: !complete && failed[RECEIVER] -> abort_round(RECEIVER); goto out
        :: else ->
            atomic {
                if
                :: awaited != NOBODY && is_counted[awaited] -> awaited = NOBODY
                :: else
                fi;
                if
                :: eager = true
                :: awaited == NOBODY
                fi
            }
            advance();
            may_fail(RECEIVER)
        od;
        atomic {
            assert(target[0] == round && target[1] == round);
            lent[RECEIVER] = 0;
            finished[RECEIVER] = round;
            complete = false; counted = 0; is_counted[0] = false; is_counted[1] = false
        }
    od;
out:
    ended++
}

init
{
    atomic {
        select (piece : 1 .. PARTITIONS);
#ifndef FAILURES
        select (away : 0 .. 2);
#endif
        run sender();
        run receiver()
    }
}

ltl fair_rounds_end { <> (ended == 2) }
