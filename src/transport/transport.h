/* SPDX-License-Identifier: BSD-3-Clause */
/* The UCX worker, the peers, and ordered control messages between them. Except for transport_open
 * and transport_connect, every call needs the engine's lock. Peers are ranks of MPI_COMM_WORLD. */
#ifndef PARTIX_TRANSPORT_TRANSPORT_H
#define PARTIX_TRANSPORT_TRANSPORT_H

#include "base/reserve.h"
#include "transport/ucx.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

/* UCX active message ids. All but the first belong to the network route. */
enum am_id { AM_CONTROL, AM_PACKET, AM_BULK, AM_CREDIT };

/* A control message, or a header that is queued with them; see transport_send_header. */
struct control_message {
    TAILQ_ENTRY(control_message) entry;
    int peer, destination;   /* the source and destination ranks */
    uint64_t sequence, size; /* the number among those to this destination; bytes of `body` */
    enum am_id id;
    uint32_t
        truncated; /* truncated to CONTROL_RESERVED_SIZE because either side ran out of memory */
    char body[];
};

/* A control message of up to this size can use the reserve when malloc fails. */
#define CONTROL_RESERVED_SIZE (RESERVE_BLOCK - sizeof(struct control_message))

struct peer {
    ucp_ep_h endpoint;                         /* connected on first use */
    const char *address;                       /* of the peer's UCX worker */
    uint64_t messages_sent, messages_received; /* control messages */
    TAILQ_HEAD(, control_message) unsent;      /* waiting for `messages` to drop below its limit */
    uint64_t staging;           /* bytes that this rank has set aside for the peer's messages */
    uint64_t rendezvous_bytes;  /* bytes in flight to the peer in TCP rendezvous */
    unsigned packets;           /* in flight to the peer */
    unsigned bulks;             /* bulk messages in flight, in either direction */
    TAILQ_HEAD(, link) blocked; /* links waiting for one of those three to drop */
    unsigned messages;          /* control messages that UCX has, or is about to get */
    int pid;

    LIST_ENTRY(peer) entry; /* in transport.partners */
    uint32_t links, linked; /* this rank's links to the peer, and how many have a route */
    uint32_t signs_of_life; /* counts signs of life from the peer; wraps around */
    uint32_t silent_checks; /* liveness checks since the last sign of life */
    bool pinged;            /* a ping to the peer is unanswered */
    bool talked;            /* has sent more than pings and pongs since the last check */

    bool tcp;  /* messages travel by TCP; known once there is an endpoint */
    bool near; /* shared memory is possible, and UCX's settings allow it */

    /* UCX has only TCP to the peer, and the MPI library has a faster network. Both ranks compute
     * the same value, which never changes. */
    bool mpi_is_faster;
};

struct transport {
    ucp_worker_h worker;
    struct peer *peers;         /* indexed by rank */
    LIST_HEAD(, peer) partners; /* the peers to which this rank has links */
    int rank;
    int wakeup_fd; /* the worker's event descriptor; see transport_arm */
    struct ucx_traits traits;
    uint64_t in_flight; /* UCX operations and queued control messages; both need polling */

    /* The functions of these names in gpu.h, set once UCX has been given device memory. UCX may
     * then call CUDA on any thread that enters it, and such a call must not invalidate a graph that
     * the program is capturing. */
    int (*ignore_captures)(void);
    void (*restore_captures)(int mode);
};

extern struct transport transport;

/* Creates the UCX worker. Local. On failure, writes the reason to `cause`. */
bool transport_open(bool several_hosts, char *cause, size_t size);

/* Collective: exchanges addresses. False on all ranks if one ran out of memory. */
bool transport_connect(MPI_Comm world);

/* Collective: delivers what was sent, so that transport_close disturbs no peer. */
void transport_drain(MPI_Comm world);
void transport_close(void);

void transport_listen(enum am_id id, ucp_am_recv_callback_t handler);

/* Wakes the progress thread if it sleeps on UCX's descriptor. Needs no lock. */
void transport_wake(void);

/* Count a peer's links, and keep it in transport.partners while it has any. */
void transport_add_link(int peer);
void transport_remove_link(int peer);

static inline void transport_note_alive(int peer)
{
    transport.peers[peer].signs_of_life++;
    transport.peers[peer].silent_checks = 0;
}

/* Returns whether anything happened. */
bool transport_progress(void);

/* Whether UCX's next event will signal wakeup_fd. It refuses while it has work. */
bool transport_arm(void);

/* Sends as ucp_am_send_nbx does, connecting first if need be, and counts the operation in
 * `in_flight`. The completion callback must call transport_send_done. */
ucs_status_ptr_t transport_send(int peer, enum am_id id, const void *header, size_t header_size,
                                const void *data, size_t size,
                                const ucp_request_param_t *parameters);
void transport_send_done(void *operation);

/* Sends a copy of head and tail as one control message. Control messages to a peer arrive in order.
 * The head must fit in CONTROL_RESERVED_SIZE. */
void transport_send_control(int peer, const void *head, size_t head_size, const void *tail,
                            size_t tail_size);

/* Sends a copy of a header with no data, of at most CONTROL_RESERVED_SIZE bytes. The header queues
 * with the control messages, which takes far less memory than queueing in UCX. */
void transport_send_header(int peer, enum am_id id, const void *header, size_t size);

/* The next received control message, or NULL. The caller frees it with reserve_free. */
struct control_message *transport_next_control(void);

/* Ends the job. Used when a peer or a control message is lost, which would leave a rank waiting
 * forever. */
__attribute__((noreturn, cold, format(printf, 1, 2))) void transport_abort_job(const char *format,
                                                                               ...);

#endif
