/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * partix_ask_host (include/partix/detail/state.h): one GPU thread reads the control block for all
 * the threads that wait. The answer keeps 3 bits of the count in place of 16, and the run makes the
 * count wrap.
 */
#define WRAP 8
#define THREADS 2
#define CALLS 3

byte started = 1;
byte asking, answer_round, answer_count;
byte ended;

#ifdef COMPARES_WITHOUT_WRAP
#define ANSWERED (answer_count >= needed)
#else
#define ANSWERED ((answer_count + WRAP - needed) % WRAP < WRAP / 2)
#endif

active[THREADS] proctype caller()
{
    byte calls, at_entry, count, needed, round;
    do
    :: calls == CALLS -> break
    :: else ->
        d_step {
            calls++;
            at_entry = started;
            count = asking;
#ifdef JOINS_A_READ_UNDER_WAY
            needed = (count + 2) / 2 * 2 % WRAP
#else
            needed = (count + 3) / 2 * 2 % WRAP
#endif
        }
        do
        :: if
            :: d_step { count % 2 == 0 && asking == count -> asking++ }
                round = started;
                d_step { answer_round = round; answer_count = (count + 2) % WRAP }
#ifndef READER_STAYS
                asking = count + 2;
#endif
                break
            :: else -> count = asking
            fi;
            if
            :: atomic { ANSWERED -> round = answer_round; break }
            :: else
            fi
        od;
        atomic { assert(round >= at_entry); at_entry = 0; count = 0; needed = 0; round = 0 }
    od;
    ended++
}

active proctype host()
{
    started++;
    started++
}

ltl fair_calls_return { <> (ended == THREADS) }
