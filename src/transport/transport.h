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

enum transport_channel { CHANNEL_CONTROL, CHANNEL_PACKET, CHANNEL_BULK, CHANNEL_CREDIT };

struct control_message {
    TAILQ_ENTRY(control_message) entry;
    int peer, addressee;
    uint64_t sequence, size;
    enum transport_channel channel;
    uint32_t cut; /* memory ran out on either side, and only CONTROL_RESERVED_SIZE bytes are here */
    char body[];
};

/* A letter of up to this size needs no memory from malloc. */
#define CONTROL_RESERVED_SIZE (RESERVE_BLOCK - sizeof(struct control_message))

struct peer {
    ucp_ep_h endpoint; /* connected on first use */
    const char *address;
    uint64_t messages_sent, messages_received;
    TAILQ_HEAD(, control_message) unsent; /* that wait for fewer `messages` */
    uint64_t staging;           /* bytes that this rank has set aside for the peer's messages */
    uint64_t unbroken;          /* bytes on their way to it in TCP rendezvous */
    unsigned packets;           /* on their way to the peer */
    unsigned bulks;             /* to it or from it */
    TAILQ_HEAD(, link) blocked; /* that wait for fewer of those three */
    unsigned messages;          /* that UCX has, or is about to get */
    int pid;

    LIST_ENTRY(peer) entry; /* among the partners, while it has links */
    uint32_t links, linked; /* this rank's with the peer, and those of them that have a route */
    uint32_t signs;         /* of life; wraps round */
    uint32_t silent_checks; /* since the last one */
    bool pinged;            /* and has not answered yet */
    bool talked;            /* has sent more than pings and pongs since the last check */

    bool tcp;  /* messages travel by TCP; known once there is an endpoint */
    bool near; /* shared memory is possible, and UCX's settings allow it */

    /* UCX has only TCP to the peer, and the MPI library has a faster network. Both ranks have the
     * same value, which never changes. */
    bool mpi_is_faster;
};

struct transport {
    ucp_worker_h worker;
    struct peer *peers;
    LIST_HEAD(, peer) partners;
    int rank;
    int wakeup_fd;
    struct ucx_traits traits;
    uint64_t in_flight; /* operations and waiting letters, which need the worker to progress */

    /* Those of gpu.h, once UCX has been given device memory. It then calls CUDA on any thread that
     * enters it, which must not invalidate a graph that the program is capturing. */
    int (*ignore_captures)(void);
    void (*restore_captures)(int mode);
};

extern struct transport transport;

/* Local. On failure, says why. */
bool transport_open(bool several_hosts, char *cause, size_t size);

/* Collective: exchanges addresses. False on all ranks if one ran out of memory. */
bool transport_connect(MPI_Comm world);

/* Collective: delivers what was sent, so that transport_close disturbs no peer. */
void transport_drain(MPI_Comm world);
void transport_close(void);

void transport_listen(enum transport_channel channel, ucp_am_recv_callback_t handler);

/* Wakes the progress thread if it sleeps on UCX's descriptor. Needs no lock. */
void transport_wake(void);

void transport_add_link(int peer);
void transport_remove_link(int peer);

static inline void transport_note_alive(int peer)
{
    transport.peers[peer].signs++;
    transport.peers[peer].silent_checks = 0;
}

/* Returns whether anything happened. */
bool transport_progress(void);

/* Whether UCX's next event will signal wakeup_fd. It refuses while it has work. */
bool transport_arm(void);

/* Sends as ucp_am_send_nbx does, and counts what stays in flight. The callback calls
 * transport_send_done.
 */
ucs_status_ptr_t transport_send(int peer, enum transport_channel channel, const void *header,
                                size_t header_size, const void *data, size_t size,
                                const ucp_request_param_t *parameters);
void transport_send_done(void *operation);

/* Sends a copy of head and tail as one letter. Letters arrive in order. The head must be
 * within CONTROL_RESERVED_SIZE. */
void transport_send_control(int peer, const void *head, size_t head_size, const void *tail,
                            size_t tail_size);

/* Sends a copy of a bare header, of at most CONTROL_RESERVED_SIZE bytes. It waits its turn among
 * the letters, which takes far less memory than waiting in UCX. */
void transport_send_header(int peer, enum transport_channel channel, const void *header,
                           size_t size);

/* The next letter, which the caller passes to reserve_free, or NULL. */
struct control_message *transport_next_control(void);

/* Ends the job. For a lost peer or control message, which would leave a rank waiting for good. */
__attribute__((noreturn, cold, format(printf, 1, 2))) void transport_abort_job(const char *format,
                                                                               ...);

#endif
