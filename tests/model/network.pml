/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Credit on the network route (src/route/network.c). Every call holds its rank's engine lock, so
 * each is one step. Messages overtake each other freely. Either side may call Pbuf_prepare.
 */
#define PARTITIONS 2
#define ROUNDS 6
#define AT(round, p) (((round) - 1) * PARTITIONS + (p))
#define BIT(n) (1 << (n))

byte window;

/* In flight. */
short packets; /* a bit for each round and partition */
byte credits;  /* a bit for each round */
bool asking;

/* The sender's link. */
byte send_round, send_credit, queue, marked;
bool send_asked, listed;

/* The receiver's link. Until it is engaged, its round is 1 and it has no route. */
byte receive_round = 1, receive_credit, received;
bool receive_asked, engaged;
short early;

#ifdef WINDOW_TOO_WIDE
#define MAY_SEND (send_round <= send_credit + window + 1)
#else
#define MAY_SEND (send_round <= send_credit + window)
#endif
#define WHOLE (BIT(PARTITIONS) - 1)

inline flush()
{
    if
    :: MAY_SEND -> packets = packets | queue << AT(send_round, 0); queue = 0
    :: else
    fi;
    listed = false
}

inline grant()
{
    if
    :: receive_credit < receive_round ->
        receive_credit = receive_round;
        credits = credits | BIT(receive_round)
    :: else
    fi
}

inline mark(p)
{
    atomic {
        !(marked & BIT(p)) ->
        marked = marked | BIT(p);
        queue = queue | BIT(p);
        if
        :: !MAY_SEND
        :: MAY_SEND -> flush()
        :: MAY_SEND && marked != WHOLE -> listed = true
        fi
    }
}

proctype sender()
{
    do
    :: send_round == ROUNDS -> break
    :: else ->
        d_step { send_round++; marked = 0 }
        if
        :: true
        :: d_step { /* Pbuf_prepare */
            asking = asking || (send_credit < send_round && !send_asked);
            send_asked = send_asked || asking
           }
            d_step { send_credit >= send_round -> assert(engaged && receive_round >= send_round) }
        fi;
        do
        :: mark(0)
        :: mark(1)
        :: marked == WHOLE && queue == 0 -> break
        od
    od
}

proctype receiver()
{
    do
    :: d_step { /* start */
        receive_round = receive_round + engaged;
        engaged = true;
        if
#if defined(CREDIT_TOO_RARE)
        :: receive_round == 1 || receive_asked || receive_round - receive_credit > window + 1 ->
#elif defined(ASKING_FORGOTTEN)
        :: receive_round == 1 || receive_round - receive_credit > window / 2 ->
#else
        :: receive_round == 1 || receive_asked || receive_round - receive_credit > window / 2 ->
#endif
            grant()
        :: else
        fi;
        received = early >> AT(receive_round, 0) & WHOLE;
        early = early & ~(WHOLE << AT(receive_round, 0))
       }
        if
        :: true
        :: d_step { grant() } /* Pbuf_prepare */
        fi;
        received == WHOLE;
        if
        :: receive_round == ROUNDS -> break
        :: else
        fi
    od;
    assert(early == 0 && packets == 0)
}

/* What waits at the receiver is within the window, which is all the memory that it has set aside.
 * With a window of 0 nothing may wait, since a rendezvous cannot. */
inline land(round, p)
{
    d_step {
        packets & BIT(AT(round, p)) ->
        packets = packets & ~BIT(AT(round, p));
        assert(round >= receive_round && round <= (engaged -> receive_round : 0) + window);
        if
        :: engaged && round == receive_round -> received = received | BIT(p)
        :: else -> early = early | BIT(AT(round, p))
        fi
    }
}

inline on_credit(round)
{
    d_step {
        credits & BIT(round) ->
        credits = credits & ~BIT(round);
#ifdef TRUSTS_MESSAGE_ORDER
        send_credit = round;
#else
        send_credit = (round > send_credit -> round : send_credit);
#endif
#ifndef CREDIT_DOES_NOT_RELIST
        listed = listed || queue != 0
#endif
    }
}

#define DELIVERIES(round) :: land(round, 0) :: land(round, 1) :: on_credit(round)

/* Both ranks' engines. */
proctype engines()
{
end:
    do
    DELIVERIES(1) DELIVERIES(2) DELIVERIES(3) DELIVERIES(4) DELIVERIES(5) DELIVERIES(6)
    :: d_step {
        asking ->
        asking = false;
        receive_asked = true;
        if
        :: engaged -> grant()
        :: else
        fi
       }
    :: d_step { listed -> flush() }
    od
}

init
{
    atomic {
        if
        :: window = 0
        :: window = 2
        :: window = 3
        fi;
        run sender();
        run receiver();
        run engines()
    }
}
