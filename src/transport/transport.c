/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/transport.h"

#include "base/clock.h"
#include "base/collective.h"
#include "base/host.h"
#include "base/settings.h"
#include "base/util.h"

#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The most that UCX gets at a time. It keeps some KiB for each that it cannot send at once. */
#define CONTROL_MESSAGES_PER_PEER 256

struct transport transport;

static char *addresses; /* each rank's struct rank_info and UCX address */

TAILQ_HEAD(messages, control_message);
static struct messages inbox = TAILQ_HEAD_INITIALIZER(inbox); /* received, in order */
static struct messages early = TAILQ_HEAD_INITIALIZER(early); /* received ahead of their turn */
static struct messages due = TAILQ_HEAD_INITIALIZER(due); /* to be sent outside UCX's callbacks */

/* What each rank tells all others at start-up. The rank's UCX address follows this struct. */
struct rank_info {
    struct host_id host;
    int32_t pid;
    bool shares_memory, fast_network;
    bool mpi_is_faster; /* the MPI library's network is taken to be faster than TCP */
};

void transport_abort_job(const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "partix: rank %d ends the job: %s\n", transport.rank, text);
    /* MPICH's launcher, Hydra, ends the ranks on other hosts only if a rank dies by a signal. */
    (void)raise(SIGKILL);
    _exit(EXIT_FAILURE); /* the first process of a PID namespace survives its own signals */
}

static void lose_peer(int peer, ucs_status_t status)
{
    transport_abort_job("rank %d cannot be reached: %s", peer, ucs_status_string(status));
}

/* Allocates a copy of `head` with room for its body. If memory is short, truncates the body. */
static struct control_message *new_control(struct control_message *head)
{
    struct control_message *message = reserve_alloc(sizeof *head + head->size);
    if (!message && head->size > CONTROL_RESERVED_SIZE) {
        head->size = CONTROL_RESERVED_SIZE;
        head->truncated = true;
        message = reserve_alloc(sizeof *head + head->size);
    }
    if (!message)
        transport_abort_job("no memory is left for control messages");
    return memcpy(message, head, sizeof *head);
}

/* Moves messages to the inbox in sequence order, since UCX may reorder active messages. */
static void deliver(struct control_message *message)
{
    int from = message->peer;
    transport_note_alive(from);
    TAILQ_INSERT_HEAD(&early, message, entry);
    while (message) {
        if (message->peer == from && message->sequence == transport.peers[from].messages_received) {
            transport.peers[from].messages_received++;
            TAILQ_REMOVE(&early, message, entry);
            TAILQ_INSERT_TAIL(&inbox, message, entry);
            message = TAILQ_FIRST(&early);
        } else {
            message = TAILQ_NEXT(message, entry);
        }
    }
}

static ucs_status_t on_control(void *unused, const void *header, size_t header_size, void *data,
                               size_t size, const ucp_am_recv_param_t *parameters)
{
    (void)unused, (void)header, (void)header_size, (void)size, (void)parameters;
    struct control_message head;
    memcpy(&head, data, sizeof head);
    struct control_message *message = new_control(&head);
    memcpy(message->body, (char *)data + sizeof head, message->size);
    deliver(message);
    return UCS_OK;
}

/* Frees a control message that has been sent, and schedules the next one to the same peer. */
static void finish_send(struct control_message *message)
{
    struct peer *peer = &transport.peers[message->destination];
    struct control_message *next = TAILQ_FIRST(&peer->unsent);
    if (next) {
        TAILQ_REMOVE(&peer->unsent, next, entry);
        TAILQ_INSERT_TAIL(&due, next, entry);
        /* Pings queue behind these messages, but only a live peer lets the queue advance. */
        transport_note_alive(message->destination);
    } else {
        peer->messages--;
    }
    reserve_free(message);
}

static void on_posted(void *operation, ucs_status_t status, void *message)
{
    if (status != UCS_OK && status != UCS_ERR_CANCELED)
        lose_peer(((struct control_message *)message)->destination, status);
    finish_send(message);
    transport_send_done(operation);
}

static void send_control(struct control_message *message)
{
    ucp_request_param_t parameters = {.op_attr_mask =
                                          UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                                          UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
                                      .flags = UCP_AM_SEND_FLAG_EAGER,
                                      .memory_type = UCS_MEMORY_TYPE_HOST,
                                      .cb.send = on_posted,
                                      .user_data = message};
    int peer = message->destination;
    ucs_status_ptr_t operation =
        message->id == AM_CONTROL
            ? transport_send(peer, AM_CONTROL, NULL, 0, message, sizeof *message + message->size,
                             &parameters)
            : transport_send(peer, message->id, message->body, message->size, NULL, 0, &parameters);
    if (UCS_PTR_IS_ERR(operation))
        lose_peer(peer, UCS_PTR_STATUS(operation));
    if (!operation)
        finish_send(message);
}

static void send_due(void)
{
    for (struct control_message *message; (message = TAILQ_FIRST(&due));) {
        TAILQ_REMOVE(&due, message, entry);
        transport.in_flight--;
        send_control(message);
    }
}

static void send_in_turn(struct control_message *message)
{
    struct peer *to = &transport.peers[message->destination];
    if (to->messages < CONTROL_MESSAGES_PER_PEER) {
        to->messages++;
        send_control(message);
        return;
    }
    if (TAILQ_EMPTY(&to->unsent))
        TAILQ_INIT(&to->unsent);
    TAILQ_INSERT_TAIL(&to->unsent, message, entry);
    transport.in_flight++;
}

void transport_send_control(int peer, const void *head, size_t head_size, const void *tail,
                            size_t tail_size)
{
    struct control_message *message =
        new_control(&(struct control_message){.peer = transport.rank,
                                              .destination = peer,
                                              .sequence = transport.peers[peer].messages_sent++,
                                              .size = head_size + tail_size});
    memcpy(message->body, head, head_size);
    if (tail_size)
        memcpy(message->body + head_size, tail, message->size - head_size);
    (peer == transport.rank ? deliver : send_in_turn)(message);
}

void transport_send_header(int peer, enum am_id id, const void *header, size_t size)
{
    struct control_message *message =
        new_control(&(struct control_message){.destination = peer, .size = size, .id = id});
    memcpy(message->body, header, size);
    send_in_turn(message);
}

void transport_add_link(int peer)
{
    struct peer *partner = &transport.peers[peer];
    if (partner->links++ == 0) {
        partner->silent_checks = 0;
        LIST_INSERT_HEAD(&transport.partners, partner, entry);
    }
}

void transport_remove_link(int peer)
{
    if (--transport.peers[peer].links == 0)
        LIST_REMOVE(&transport.peers[peer], entry);
}

struct control_message *transport_next_control(void)
{
    struct control_message *message = TAILQ_FIRST(&inbox);
    if (message)
        TAILQ_REMOVE(&inbox, message, entry);
    return message;
}

static inline int enter_ucx(void)
{
    return UNLIKELY(transport.ignore_captures) ? transport.ignore_captures() : -1;
}

static inline void leave_ucx(int mode)
{
    if (UNLIKELY(mode >= 0))
        transport.restore_captures(mode);
}

/* The endpoint's error handler has nothing to do, because failed sends report a lost peer. */
static void ignore_error(void *unused, ucp_ep_h endpoint, ucs_status_t status)
{
    (void)unused, (void)endpoint, (void)status;
}

/* UCX opens a peer's shared memory through /proc, which either process can forbid at any time. The
 * fallback is an endpoint with error handling, for which UCX uses no shared memory on either side.
 * The plain endpoint is created first even if it is of no use: UCX numbers endpoints, and aborts if
 * the two sides' endpoints of one number use different transports. */
static ucs_status_t connect_to(struct peer *peer)
{
    ucp_ep_params_t parameters = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                  .address = (const ucp_address_t *)peer->address};
    if (!peer->near)
        return ucp_ep_create(transport.worker, &parameters, &peer->endpoint);
    ucx_mute(true);
    ucs_status_t status = ucp_ep_create(transport.worker, &parameters, &peer->endpoint);
    ucx_mute(false);
    if (status == UCS_OK &&
        (prctl(PR_GET_DUMPABLE) == 1 || peer == &transport.peers[transport.rank]))
        return status;
    parameters.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    parameters.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    parameters.err_handler.cb = ignore_error;
    ucp_ep_h by_network;
    if (ucp_ep_create(transport.worker, &parameters, &by_network) != UCS_OK)
        return status;
    peer->endpoint = by_network;
    return UCS_OK;
}

ucs_status_ptr_t transport_send(int peer, enum am_id id, const void *header, size_t header_size,
                                const void *data, size_t size,
                                const ucp_request_param_t *parameters)
{
    struct peer *to = &transport.peers[peer];
    if (UNLIKELY(!to->endpoint)) {
        ucs_status_t status = connect_to(to);
        if (status != UCS_OK)
            return UCS_STATUS_PTR(status);
        to->tcp = ucx_goes_by_tcp(to->endpoint);
    }
    transport.in_flight++;
    int mode = enter_ucx();
    ucs_status_ptr_t operation =
        ucp_am_send_nbx(to->endpoint, id, header, header_size, data, size, parameters);
    leave_ucx(mode);
    if (!UCS_PTR_IS_PTR(operation))
        transport.in_flight--;
    return operation;
}

void transport_send_done(void *operation)
{
    transport.in_flight--;
    ucp_request_free(operation);
}

bool transport_progress(void)
{
    int mode = enter_ucx();
    unsigned events = ucp_worker_progress(transport.worker);
    leave_ucx(mode);
    if (UNLIKELY(!TAILQ_EMPTY(&due)))
        send_due();
    return events != 0;
}

void transport_wake(void)
{
    ucp_worker_signal(transport.worker);
}

bool transport_arm(void)
{
    int mode = enter_ucx();
    ucs_status_t status = ucp_worker_arm(transport.worker);
    leave_ucx(mode);
    return status == UCS_OK;
}

void transport_listen(enum am_id id, ucp_am_recv_callback_t handler)
{
    ucp_am_handler_param_t parameters = {.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID |
                                                       UCP_AM_HANDLER_PARAM_FIELD_CB |
                                                       UCP_AM_HANDLER_PARAM_FIELD_FLAGS,
                                         .id = id,
                                         .flags = UCP_AM_FLAG_WHOLE_MSG,
                                         .cb = handler};
    ucs_status_t status = ucp_worker_set_am_recv_handler(transport.worker, &parameters);
    if (status != UCS_OK)
        transport_abort_job("cannot set a message handler: %s", ucs_status_string(status));
}

bool transport_open(bool several_hosts, char *cause, size_t size)
{
    ucs_status_t status = ucx_open(several_hosts, &transport.worker, &transport.traits);
    if (status == UCS_OK)
        status = ucp_worker_get_efd(transport.worker, &transport.wakeup_fd);
    if (status != UCS_OK) {
        (void)snprintf(cause, size,
                       "UCX did not start (%s); check the UCX_ and PARTIX_UCX_ settings",
                       ucs_status_string(status));
        return false;
    }
    transport_listen(AM_CONTROL, on_control);
    return true;
}

static struct rank_info own_info(void)
{
    struct rank_info info = {.host = host_identify(), .pid = getpid()};
    info.shares_memory = transport.traits.shares_memory && info.host.pid_namespace;
    info.fast_network = transport.traits.fast_network;
    info.mpi_is_faster = settings.tcp_pairs == TCP_PAIRS_LIBRARY ||
                         (settings.tcp_pairs == TCP_PAIRS_AUTO && host_has_fabric());
    return info;
}

bool transport_connect(MPI_Comm world)
{
    int ranks;
    PMPI_Comm_rank(world, &transport.rank);
    PMPI_Comm_size(world, &ranks);
    ucp_worker_attr_t worker = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS};
    bool ready = ucp_worker_query(transport.worker, &worker) == UCS_OK;
    struct rank_info own = own_info();

    /* Every rank's record is its rank info and room for the longest address. */
    int64_t minus_longest = -(int64_t)worker.address_length;
    collective_min(&minus_longest, 1, world);
    size_t record = sizeof own + round_up((uint64_t)-minus_longest, 8);
    addresses = calloc((size_t)ranks, record);
    transport.peers = calloc((size_t)ranks, sizeof *transport.peers);
    ready = ready && addresses && transport.peers;
    if (ready) {
        char *end = mempcpy(addresses + (size_t)transport.rank * record, &own, sizeof own);
        memcpy(end, worker.address, worker.address_length);
    }
    if (worker.address)
        ucp_worker_release_address(transport.worker, worker.address);
    int64_t all_ready = ready;
    collective_min(&all_ready, 1, world);
    if (!ready || !all_ready)
        return false;

    collective_gather(addresses, record, world);
    for (int rank = 0; rank < ranks; rank++) {
        const struct rank_info *info = (const void *)(addresses + (size_t)rank * record);
        transport.peers[rank].address = (const char *)(info + 1);
        transport.peers[rank].pid = info->pid;
        transport.peers[rank].near = own.shares_memory && info->shares_memory &&
                                     memcmp(&info->host, &own.host, sizeof own.host) == 0;
        transport.peers[rank].mpi_is_faster = host_is_remote(&own.host, &info->host) &&
                                              !(own.fast_network && info->fast_network) &&
                                              (own.mpi_is_faster || info->mpi_is_faster);
    }
    return true;
}

/* Polls once. Returns `waited` plus the time since `*last`, or 0 if a send has completed. */
static uint64_t poll_in_drain(uint64_t waited, uint64_t *last)
{
    if (waited > settings.peer_timeout_ns)
        transport_abort_job("its last messages were not delivered within PARTIX_PEER_TIMEOUT");
    uint64_t in_flight = transport.in_flight;
    if (!transport_progress())
        sched_yield();
    uint64_t gap = clock_ns() - *last;
    *last += gap;
    /* A long gap means that the job was suspended. */
    return transport.in_flight < in_flight ? 0
                                           : waited + min_u64(gap, settings.peer_timeout_ns / 8);
}

void transport_drain(MPI_Comm world)
{
    uint64_t waited = 0, last = clock_ns();
    /* Sends wait for their endpoint's wire-up, and a flush does not. UCX 1.13 crashes when a flush
     * reaches a TCP socket right behind the wire-up request. */
    while (transport.in_flight)
        waited = poll_in_drain(waited, &last);
    ucp_request_param_t none = {0};
    ucs_status_ptr_t flush = ucp_worker_flush_nbx(transport.worker, &none);
    while (UCS_PTR_IS_PTR(flush) && ucp_request_check_status(flush) == UCS_INPROGRESS)
        waited = poll_in_drain(waited, &last);
    if (UCS_PTR_IS_PTR(flush))
        ucp_request_free(flush);

    MPI_Request barrier;
    PMPI_Ibarrier(world, &barrier);
    for (int done = 0; !done; sched_yield()) {
        transport_progress();
        PMPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    }
}

void transport_close(void)
{
    ucx_close(transport.worker);
    for (struct control_message *message; (message = TAILQ_FIRST(&due));) {
        TAILQ_REMOVE(&due, message, entry);
        finish_send(message);
    }
    TAILQ_CONCAT(&inbox, &early, entry);
    for (struct control_message *message; (message = transport_next_control());)
        reserve_free(message);
    free(transport.peers);
    free(addresses);
    transport = (struct transport){0};
    addresses = NULL;
}
