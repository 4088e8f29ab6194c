/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/wire.h"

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

#define LETTERS_PER_PEER 256 /* UCX keeps some KiB for each that it cannot send at once */

struct wire wire;

static char *addresses;

TAILQ_HEAD(letters, letter);
static struct letters inbox = TAILQ_HEAD_INITIALIZER(inbox);
static struct letters early = TAILQ_HEAD_INITIALIZER(early);
static struct letters due = TAILQ_HEAD_INITIALIZER(due); /* to be sent outside UCX's callbacks */

/* What each rank tells all others. Its UCX address follows. */
struct card {
    struct host_id host;
    int32_t pid;
    bool shares_memory, fast_network;
    bool mpi_is_faster; /* than TCP */
};

void wire_die(const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "partix: rank %d ends the job: %s\n", wire.rank, text);
    /* Hydra ends the ranks on other hosts only for a death by a signal. */
    (void)raise(SIGKILL);
    _exit(EXIT_FAILURE); /* the first process of a PID namespace survives its own signals */
}

static void lose_peer(int peer, ucs_status_t status)
{
    wire_die("rank %d cannot be reached: %s", peer, ucs_status_string(status));
}

/* A copy of `head`, with room for its body or else for the start of it. */
static struct letter *new_letter(struct letter *head)
{
    struct letter *letter = reserve_alloc(sizeof *head + head->size);
    if (!letter && head->size > LETTER_SURE) {
        head->size = LETTER_SURE;
        head->cut = true;
        letter = reserve_alloc(sizeof *head + head->size);
    }
    if (!letter)
        wire_die("no memory is left for control messages");
    return memcpy(letter, head, sizeof *head);
}

/* UCX does not promise that active messages arrive in order. */
static void deliver(struct letter *letter)
{
    int from = letter->peer;
    wire_heard(from);
    TAILQ_INSERT_HEAD(&early, letter, entry);
    while (letter) {
        if (letter->peer == from && letter->sequence == wire.peers[from].letters_received) {
            wire.peers[from].letters_received++;
            TAILQ_REMOVE(&early, letter, entry);
            TAILQ_INSERT_TAIL(&inbox, letter, entry);
            letter = TAILQ_FIRST(&early);
        } else {
            letter = TAILQ_NEXT(letter, entry);
        }
    }
}

static ucs_status_t on_letter(void *unused, const void *header, size_t header_size, void *data,
                              size_t size, const ucp_am_recv_param_t *parameters)
{
    (void)unused, (void)header, (void)header_size, (void)size, (void)parameters;
    struct letter head;
    memcpy(&head, data, sizeof head);
    struct letter *letter = new_letter(&head);
    memcpy(letter->body, (char *)data + sizeof head, letter->size);
    deliver(letter);
    return UCS_OK;
}

/* The letter has left, and the next one to its addressee takes its place. */
static void make_way(struct letter *letter)
{
    struct peer *peer = &wire.peers[letter->addressee];
    struct letter *next = TAILQ_FIRST(&peer->unsent);
    if (next) {
        TAILQ_REMOVE(&peer->unsent, next, entry);
        TAILQ_INSERT_TAIL(&due, next, entry);
        /* Pings wait behind these, and only a live peer keeps making room. */
        wire_heard(letter->addressee);
    } else {
        peer->letters--;
    }
    reserve_free(letter);
}

static void on_posted(void *operation, ucs_status_t status, void *letter)
{
    if (status != UCS_OK && status != UCS_ERR_CANCELED)
        lose_peer(((struct letter *)letter)->addressee, status);
    make_way(letter);
    wire_landed(operation);
}

static void send_letter(struct letter *letter)
{
    ucp_request_param_t parameters = {.op_attr_mask =
                                          UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                                          UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
                                      .flags = UCP_AM_SEND_FLAG_EAGER,
                                      .memory_type = UCS_MEMORY_TYPE_HOST,
                                      .cb.send = on_posted,
                                      .user_data = letter};
    int peer = letter->addressee;
    ucs_status_ptr_t operation =
        letter->channel == WIRE_CONTROL
            ? wire_send(peer, WIRE_CONTROL, NULL, 0, letter, sizeof *letter + letter->size,
                        &parameters)
            : wire_send(peer, letter->channel, letter->body, letter->size, NULL, 0, &parameters);
    if (UCS_PTR_IS_ERR(operation))
        lose_peer(peer, UCS_PTR_STATUS(operation));
    if (!operation)
        make_way(letter);
}

static void send_due(void)
{
    for (struct letter *letter; (letter = TAILQ_FIRST(&due));) {
        TAILQ_REMOVE(&due, letter, entry);
        wire.in_flight--;
        send_letter(letter);
    }
}

static void send_in_turn(struct letter *letter)
{
    struct peer *to = &wire.peers[letter->addressee];
    if (to->letters < LETTERS_PER_PEER) {
        to->letters++;
        send_letter(letter);
        return;
    }
    if (TAILQ_EMPTY(&to->unsent))
        TAILQ_INIT(&to->unsent);
    TAILQ_INSERT_TAIL(&to->unsent, letter, entry);
    wire.in_flight++;
}

void wire_post(int peer, const void *head, size_t head_size, const void *tail, size_t tail_size)
{
    struct letter *letter = new_letter(&(struct letter){.peer = wire.rank,
                                                        .addressee = peer,
                                                        .sequence = wire.peers[peer].letters_sent++,
                                                        .size = head_size + tail_size});
    memcpy(letter->body, head, head_size);
    if (tail_size)
        memcpy(letter->body + head_size, tail, letter->size - head_size);
    (peer == wire.rank ? deliver : send_in_turn)(letter);
}

void wire_post_header(int peer, enum wire_channel channel, const void *header, size_t size)
{
    struct letter *letter =
        new_letter(&(struct letter){.addressee = peer, .size = size, .channel = channel});
    memcpy(letter->body, header, size);
    send_in_turn(letter);
}

void wire_add_link(int peer)
{
    struct peer *partner = &wire.peers[peer];
    if (partner->links++ == 0) {
        partner->silent_checks = 0;
        LIST_INSERT_HEAD(&wire.partners, partner, entry);
    }
}

void wire_remove_link(int peer)
{
    if (--wire.peers[peer].links == 0)
        LIST_REMOVE(&wire.peers[peer], entry);
}

struct letter *wire_collect(void)
{
    struct letter *letter = TAILQ_FIRST(&inbox);
    if (letter)
        TAILQ_REMOVE(&inbox, letter, entry);
    return letter;
}

static inline int enter_ucx(void)
{
    return UNLIKELY(wire.ignore_captures) ? wire.ignore_captures() : -1;
}

static inline void leave_ucx(int mode)
{
    if (UNLIKELY(mode >= 0))
        wire.heed_captures(mode);
}

/* The sends that fail report a lost peer. */
static void ignore_error(void *unused, ucp_ep_h endpoint, ucs_status_t status)
{
    (void)unused, (void)endpoint, (void)status;
}

/* UCX opens a peer's shared memory through /proc, which either process can forbid at any time.
 * The pair then needs an endpoint that handles errors, since both sides keep such a one off shared
 * memory. The first attempt is made even if it is of no use: UCX numbers attempts, and aborts if
 * the two sides' endpoints of one number use different transports. */
static ucs_status_t connect_to(struct peer *peer)
{
    ucp_ep_params_t parameters = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                  .address = (const ucp_address_t *)peer->address};
    if (!peer->near)
        return ucp_ep_create(wire.worker, &parameters, &peer->endpoint);
    ucx_mute(true);
    ucs_status_t status = ucp_ep_create(wire.worker, &parameters, &peer->endpoint);
    ucx_mute(false);
    if (status == UCS_OK && (prctl(PR_GET_DUMPABLE) == 1 || peer == &wire.peers[wire.rank]))
        return status;
    parameters.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    parameters.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    parameters.err_handler.cb = ignore_error;
    ucp_ep_h by_network;
    if (ucp_ep_create(wire.worker, &parameters, &by_network) != UCS_OK)
        return status;
    peer->endpoint = by_network;
    return UCS_OK;
}

ucs_status_ptr_t wire_send(int peer, enum wire_channel channel, const void *header,
                           size_t header_size, const void *data, size_t size,
                           const ucp_request_param_t *parameters)
{
    struct peer *to = &wire.peers[peer];
    if (UNLIKELY(!to->endpoint)) {
        ucs_status_t status = connect_to(to);
        if (status != UCS_OK)
            return UCS_STATUS_PTR(status);
        to->tcp = ucx_goes_by_tcp(to->endpoint);
    }
    wire.in_flight++;
    int mode = enter_ucx();
    ucs_status_ptr_t operation =
        ucp_am_send_nbx(to->endpoint, channel, header, header_size, data, size, parameters);
    leave_ucx(mode);
    if (!UCS_PTR_IS_PTR(operation))
        wire.in_flight--;
    return operation;
}

void wire_landed(void *operation)
{
    wire.in_flight--;
    ucp_request_free(operation);
}

bool wire_progress(void)
{
    int mode = enter_ucx();
    unsigned events = ucp_worker_progress(wire.worker);
    leave_ucx(mode);
    if (UNLIKELY(!TAILQ_EMPTY(&due)))
        send_due();
    return events != 0;
}

void wire_wake(void)
{
    ucp_worker_signal(wire.worker);
}

bool wire_arm(void)
{
    int mode = enter_ucx();
    ucs_status_t status = ucp_worker_arm(wire.worker);
    leave_ucx(mode);
    return status == UCS_OK;
}

void wire_listen(enum wire_channel channel, ucp_am_recv_callback_t handler)
{
    ucp_am_handler_param_t parameters = {.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID |
                                                       UCP_AM_HANDLER_PARAM_FIELD_CB |
                                                       UCP_AM_HANDLER_PARAM_FIELD_FLAGS,
                                         .id = channel,
                                         .flags = UCP_AM_FLAG_WHOLE_MSG,
                                         .cb = handler};
    ucs_status_t status = ucp_worker_set_am_recv_handler(wire.worker, &parameters);
    if (status != UCS_OK)
        wire_die("cannot set a message handler: %s", ucs_status_string(status));
}

bool wire_open(bool several_hosts, char *cause, size_t size)
{
    ucs_status_t status = ucx_open(several_hosts, &wire.worker, &wire.traits);
    if (status == UCS_OK)
        status = ucp_worker_get_efd(wire.worker, &wire.wakeup_fd);
    if (status != UCS_OK) {
        (void)snprintf(cause, size,
                       "UCX did not start (%s); check the UCX_ and PARTIX_UCX_ settings",
                       ucs_status_string(status));
        return false;
    }
    wire_listen(WIRE_CONTROL, on_letter);
    return true;
}

static struct card own_card(void)
{
    struct card card = {.host = host_identify(), .pid = getpid()};
    card.shares_memory = wire.traits.shares_memory && card.host.pid_namespace;
    card.fast_network = wire.traits.fast_network;
    card.mpi_is_faster = settings.tcp_pairs == TCP_PAIRS_LIBRARY ||
                         (settings.tcp_pairs == TCP_PAIRS_AUTO && host_has_fabric());
    return card;
}

bool wire_connect(MPI_Comm world)
{
    int ranks;
    PMPI_Comm_rank(world, &wire.rank);
    PMPI_Comm_size(world, &ranks);
    ucp_worker_attr_t worker = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS};
    bool ready = ucp_worker_query(wire.worker, &worker) == UCS_OK;
    struct card own = own_card();

    /* Every rank's record is a card and room for the longest address. */
    int64_t minus_longest = -(int64_t)worker.address_length;
    collective_least(&minus_longest, 1, world);
    size_t record = sizeof own + round_up((uint64_t)-minus_longest, 8);
    addresses = calloc((size_t)ranks, record);
    wire.peers = calloc((size_t)ranks, sizeof *wire.peers);
    ready = ready && addresses && wire.peers;
    if (ready) {
        char *end = mempcpy(addresses + (size_t)wire.rank * record, &own, sizeof own);
        memcpy(end, worker.address, worker.address_length);
    }
    if (worker.address)
        ucp_worker_release_address(wire.worker, worker.address);
    int64_t all_ready = ready;
    collective_least(&all_ready, 1, world);
    if (!ready || !all_ready)
        return false;

    collective_gather(addresses, record, world);
    for (int rank = 0; rank < ranks; rank++) {
        const struct card *card = (const void *)(addresses + (size_t)rank * record);
        wire.peers[rank].address = (const char *)(card + 1);
        wire.peers[rank].pid = card->pid;
        wire.peers[rank].near = own.shares_memory && card->shares_memory &&
                                memcmp(&card->host, &own.host, sizeof own.host) == 0;
        wire.peers[rank].mpi_is_faster = host_is_remote(&own.host, &card->host) &&
                                         !(own.fast_network && card->fast_network) &&
                                         (own.mpi_is_faster || card->mpi_is_faster);
    }
    return true;
}

/* Polls, and returns `waited` plus the time since `*last`, or 0 if a message has left. */
static uint64_t poll_in_drain(uint64_t waited, uint64_t *last)
{
    if (waited > settings.peer_timeout_ns)
        wire_die("its last messages were not delivered within PARTIX_PEER_TIMEOUT");
    uint64_t in_flight = wire.in_flight;
    if (!wire_progress())
        sched_yield();
    uint64_t gap = clock_ns() - *last;
    *last += gap;
    /* A long gap means that the job was suspended. */
    return wire.in_flight < in_flight ? 0 : waited + min_u64(gap, settings.peer_timeout_ns / 8);
}

void wire_drain(MPI_Comm world)
{
    uint64_t waited = 0, last = clock_ns();
    /* Sends wait for their endpoint's wire-up, and a flush does not. UCX 1.13 crashes when a flush
     * reaches a TCP socket right behind the wire-up request. */
    while (wire.in_flight)
        waited = poll_in_drain(waited, &last);
    ucp_request_param_t none = {0};
    ucs_status_ptr_t flush = ucp_worker_flush_nbx(wire.worker, &none);
    while (UCS_PTR_IS_PTR(flush) && ucp_request_check_status(flush) == UCS_INPROGRESS)
        waited = poll_in_drain(waited, &last);
    if (UCS_PTR_IS_PTR(flush))
        ucp_request_free(flush);

    MPI_Request barrier;
    PMPI_Ibarrier(world, &barrier);
    for (int done = 0; !done; sched_yield()) {
        wire_progress();
        PMPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    }
}

void wire_close(void)
{
    ucx_close(wire.worker);
    for (struct letter *letter; (letter = TAILQ_FIRST(&due));) {
        TAILQ_REMOVE(&due, letter, entry);
        make_way(letter);
    }
    TAILQ_CONCAT(&inbox, &early, entry);
    for (struct letter *letter; (letter = wire_collect());)
        reserve_free(letter);
    free(wire.peers);
    free(addresses);
    wire = (struct wire){0};
    addresses = NULL;
}
