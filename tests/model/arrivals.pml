/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The flag protocol of a receive into device memory (arrival.h, job.h and task.h in
 * include/partix/detail, catch_up_partitions in cuda/kernels.h). Two threads may poll a partition
 * and pull its pieces from staging. So may a warp of the catch-up kernel, which can run several
 * rounds late. The job's counters have 8 bits in place of 64, and the application goes on until
 * they would wrap.
 */
#define PIECES 2
#define SHIFT 6
#define ROUNDS 4
#define ZERO(round) (((round) << SHIFT) & 255)
#ifdef NO_LAST_ROUND
#define LAST_ROUND ROUNDS
#else
#define LAST_ROUND (255 >> SHIFT)
#endif

byte started, flag, report;
byte claimed, copied;
byte staging[PIECES], buffer[PIECES];
byte catch_up_args, caught_up;
bool polling[2], failed;

/* For the checks alone. */
bool lent; /* the library may write to the buffer */

#define OPEN(round) (claimed < ZERO(round) + PIECES)
#define COPIED(round) (copied >= ZERO(round) + PIECES)

inline raise(word, value)
{
    word = (value > word -> value : word)
}

/* Claims (partix_claim_next), copies and counts (partix_job_account) until no piece is left. */
inline carry(wanted)
{
    do
    ::
#ifndef NO_RAISE
        raise(claimed, ZERO(round));
#endif
        d_step {
#ifdef IGNORES_CLAIMED_ROUND
            tag = round;
#else
            tag = claimed >> SHIFT;
#endif
            first = claimed & ((1 << SHIFT) - 1);
            claimed = claimed + wanted;
            count = (first >= PIECES -> 0 : (first + wanted < PIECES -> wanted : PIECES - first))
        }
        if
        :: count == 0 -> break
        :: else
        fi;
#ifdef COUNTS_BEFORE_COPYING
        d_step { raise(copied, ZERO(tag)); copied = copied + count }
#endif
        do
        :: d_step {
            i < count ->
            assert(lent && staging[first + i] == started && buffer[first + i] != started);
            buffer[first + i] = started;
            i++
           }
        :: else -> break
        od;
        if
        :: count == PIECES -> copied = ZERO(tag) + PIECES; report = tag
        :: else ->
            raise(copied, ZERO(tag));
            d_step { copied = copied + count; i = copied }
            if
            :: i == ZERO(tag) + PIECES -> report = tag
            :: else
            fi
        fi;
        i = 0;
        if
        :: first + wanted >= PIECES -> break
        :: else
        fi
    od;
    atomic { tag = 0; first = 0; count = 0 }
}

/* MPIX_Parrived_wait. */
proctype poller(byte me)
{
    byte round, tag, first, count, i;
end:
    do
    :: d_step { polling[me] -> round = started }
        flag >= round || failed;
        if
        :: failed
        :: else ->
            if
            :: OPEN(round) -> carry(1)
            :: else
            fi;
            atomic { COPIED(round) -> assert(buffer[0] == round && buffer[1] == round) }
        fi;
        atomic { polling[me] = false; round = 0 }
    od
}

proctype catch_up()
{
    byte round, tag, first, count, i;
end:
    do
    :: d_step { catch_up_args -> round = catch_up_args }
        if
        :: OPEN(round) && flag >= round -> carry(PIECES)
        :: else
        fi;
        atomic { catch_up_args = 0; round = 0 }
    od
}

proctype engine()
{
end:
    do
    :: d_step { flag < started && started > LAST_ROUND && !failed -> failed = true }
    :: flag < started && started <= LAST_ROUND ->
#ifdef FLAG_BEFORE_DATA
        flag = started; staging[0] = flag; staging[1] = flag
#else
        staging[0] = started; staging[1] = started; flag = started
#endif
#ifndef NO_CATCH_UP
    :: d_step { /* catch_up in src/flags/relay.c */
        flag == started && report < started && caught_up < started && !catch_up_args ->
        caught_up = started;
        catch_up_args = started
       }
#endif
    od
}

init
{
    atomic { run poller(0); run poller(1); run catch_up(); run engine() }
    do
    :: started == ROUNDS || failed -> break
    :: else ->
        atomic {
            !polling[0] && !polling[1];
            started++;
            lent = true;
            if
            :: true
            :: polling[0] = true
            :: polling[0] = true; polling[1] = true
            fi
        }
        d_step { /* MPIX_Wait */
            report >= started || failed ->
            assert(failed || (buffer[0] == started && buffer[1] == started));
            lent = false
        }
    od
}
