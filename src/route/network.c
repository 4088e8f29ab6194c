/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The network route. A long range between contiguous buffers is sent straight from the buffer as a
 * bulk message. Everything else is gathered into packets of records.
 *
 * The receiver grants rounds by sending credit. A small message may run a window of rounds ahead of
 * the credit, and its packets then wait at the receiver.
 */
#include "base/clock.h"
#include "base/util.h"
#include "route/network_setup.h"
#include "route/tracing.h"
#include "transport/transport.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define PACKET_SIZE (64 * KIB)
#define PACKETS_PER_PEER 16
#define BULKS_PER_PEER 256       /* UCX keeps up to 8 KiB for each, sent or not */
#define CREDIT_QUEUE_AT 256      /* with this many in flight, credits queue outside UCX */
#define BULK_LEAST (16 * KIB)    /* shortest range that is sent as a bulk message */
#define TCP_EAGER_MOST (4 * MIB) /* longest range that goes over TCP without a rendezvous */
#define TCP_PIECE (8 * MIB)      /* a very long range is split into rendezvous of this size */
#define SEND_AT (128 * KIB)      /* queued bytes that are sent without further delay */

/* The active message header. `id` names the link at the destination, and `position` is where a bulk
 * message begins in the span. */
struct header {
    uint64_t id, round, position;
};

/* A range of the span. In a packet, each record is followed by its bytes. */
struct record {
    uint64_t position, length;
};

/* A send or fetch in flight, or a message that arrived before its round. Of those in flight, only
 * one on AM_PACKET has room for `bytes`. */
struct packet {
    struct packet *next;
    struct header header;
    enum am_id id;
    int peer;
    uint64_t own_id; /* of this side's link, which may be freed before the operation ends */
    uint64_t size;
    char bytes[];
};

static LIST_HEAD(, link) holding;     /* links that hold partitions back until `due` */
static uint64_t links, blocked_links; /* started on this route; waiting for room */
static bool failures;                 /* since network_take_failures */
static struct packet *spare[2];       /* free lists: without and with room for bytes */

static void out_of_memory(struct link *link, uint64_t round)
{
    link_fail(link, round - 1, true, MPI_ERR_NO_MEM, "out of memory");
    failures = true;
}

bool network_take_failures(void)
{
    bool any = failures;
    failures = false;
    return any;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): UCX hands a packet in flight back to its callback. */
static struct packet *new_packet(struct link *link, enum am_id id, uint64_t position)
{
    bool has_payload = id == AM_PACKET;
    struct packet *packet = spare[has_payload];
    if (packet)
        spare[has_payload] = packet->next;
    else
        packet = malloc(sizeof *packet + (has_payload ? PACKET_SIZE : 0));
    if (!packet) {
        out_of_memory(link, link->round);
        return NULL;
    }
    *packet = (struct packet){.header = {link->peer_id, link->round, position},
                              .id = id,
                              .peer = link->peer,
                              .own_id = link->id};
    transport.peers[link->peer].packets += has_payload;
    transport.peers[link->peer].bulks += id == AM_BULK;
    link->network.operations += id == AM_BULK;
    return packet;
}

/* Accounts for a finished operation, fails the link on an error, and recycles the packet. */
static void retire(struct packet *packet, ucs_status_t status)
{
    bool has_payload = packet->id == AM_PACKET;
    struct link *link = link_find(packet->own_id);
    transport.peers[packet->peer].packets -= has_payload;
    transport.peers[packet->peer].bulks -= packet->id == AM_BULK;
    transport.peers[packet->peer].rendezvous_bytes -= has_payload ? 0 : packet->size;
    if (link) {
        link->network.operations -= packet->id == AM_BULK;
        failures |= status != UCS_OK;
        if (status != UCS_OK)
            link_fail(link, packet->header.round - 1, true, MPI_ERR_OTHER,
                      "a transfer between ranks %d and %d failed: %s", transport.rank, link->peer,
                      ucs_status_string(status));
    }
    packet->next = spare[has_payload];
    spare[has_payload] = packet;
}

static void on_sent(void *operation, ucs_status_t status, void *packet)
{
    /* A completed send shows that the peer is still taking data. */
    if (status == UCS_OK)
        transport_note_alive(((struct packet *)packet)->peer);
    retire(packet, status);
    transport_send_done(operation);
}

static char *bulk_address(const struct link *link, uint64_t position)
{
    return (link->network.device ? link->network.device : link->buffer.base) + position;
}

static ucs_memory_type_t memory_type(const struct link *link, bool bulk)
{
    return bulk && link->network.device ? UCS_MEMORY_TYPE_CUDA : UCS_MEMORY_TYPE_HOST;
}

static void dispatch(struct link *link, struct packet *packet, uint32_t protocol, const void *data,
                     uint64_t size)
{
    bool bulk = packet->id == AM_BULK;
    ucp_request_param_t parameters = {.op_attr_mask =
                                          UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                                          UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
                                      .flags = protocol,
                                      .memory_type = memory_type(link, bulk),
                                      .cb.send = on_sent,
                                      .user_data = packet};
    ucs_status_ptr_t operation = transport_send(link->peer, packet->id, &packet->header,
                                                sizeof packet->header, data, size, &parameters);
    if (!UCS_PTR_IS_PTR(operation))
        retire(packet, UCS_PTR_RAW_STATUS(operation));
}

/* ---- Sending ---- */

static void set_listed(struct link *link, bool listed)
{
    if (listed && !link->network.listed)
        LIST_INSERT_HEAD(&holding, link, network.entry);
    else if (!listed && link->network.listed)
        LIST_REMOVE(link, network.entry);
    link->network.listed = listed;
    link->network.joinable = listed && !link->track;
}

/* Moves the link to the end of its peer's queue of blocked links, or removes it from there. */
static void set_blocked(struct link *link, bool blocked)
{
    struct peer *peer = &transport.peers[link->peer];
    if (link->network.blocked)
        TAILQ_REMOVE(&peer->blocked, link, network.turn);
    if (blocked && TAILQ_EMPTY(&peer->blocked))
        TAILQ_INIT(&peer->blocked);
    if (blocked)
        TAILQ_INSERT_TAIL(&peer->blocked, link, network.turn);
    blocked_links = blocked_links + blocked - link->network.blocked;
    link->network.blocked = blocked;
}

/* What is left of the first range in the queue. */
static struct record next_record(const struct link *link)
{
    struct range range = ranges_front(&link->network.queue);
    return (struct record){(uint64_t)range.first * link->send_unit + link->network.consumed,
                           (uint64_t)range.count * link->send_unit - link->network.consumed};
}

/* Counts `length` as sent. Finished partitions leave the queue at once, so that the rest of their
 * range can grow at either end. */
static void consume(struct link *link, uint64_t length)
{
    struct network *network = &link->network;
    if (UNLIKELY(link->track))
        tracing_sent(link, next_record(link).position, length);
    network->moved += length;
    network->consumed += length;
    ranges_take(&network->queue, (int)(network->consumed / link->send_unit));
    network->consumed %= link->send_unit;
}

static bool goes_in_bulk(const struct link *link, struct record record)
{
    return link->network.bulk && link->bytes && record.length >= BULK_LEAST;
}

/* Over TCP a rendezvous costs a round trip, and needs the sender again after Pready has returned.
 * So all but the longest ranges are sent eagerly, in chunks that UCX need not reassemble. The
 * longest force a rendezvous, or UCX would reassemble tens of MiB. A `last_resort` pair always
 * sends eagerly: on one host a rendezvous calls process_vm_readv, and UCX aborts if that call is
 * refused. */
static void send_bulk(struct link *link, struct record record)
{
    struct peer *peer = &transport.peers[link->peer];
    bool chunked = !link->network.rendezvous &&
                   (link->network.last_resort || (peer->tcp && record.length <= TCP_EAGER_MOST));
    if (chunked)
        record.length = min_u64(record.length, TCP_MESSAGE_MOST);
    else if (peer->tcp && record.length >= 2 * TCP_PIECE)
        record.length = TCP_PIECE;
    uint32_t protocol = chunked || link->network.window         ? UCP_AM_SEND_FLAG_EAGER
                        : link->network.rendezvous || peer->tcp ? UCP_AM_SEND_FLAG_RNDV
                                                                : 0;
    struct packet *packet = new_packet(link, AM_BULK, record.position);
    if (!packet)
        return;
    packet->size = peer->tcp && !chunked ? record.length : 0;
    peer->rendezvous_bytes += packet->size;
    consume(link, record.length);
    dispatch(link, packet, protocol, bulk_address(link, record.position), record.length);
}

static void send_packet(struct link *link)
{
    struct packet *packet = new_packet(link, AM_PACKET, 0);
    if (!packet)
        return;
    while (!ranges_empty(&link->network.queue) && packet->size + 4 * KIB < PACKET_SIZE) {
        struct record record = next_record(link);
        if (goes_in_bulk(link, record))
            break;
        char *at = packet->bytes + packet->size;
        packet->size += sizeof record;
        if (link->bytes) {
            record.length = min_u64(record.length, (PACKET_SIZE - packet->size) & ~(uint64_t)63);
            buffer_pack(at + sizeof record, link->buffer, record.position, record.length);
            packet->size += record.length;
        }
        memcpy(at, &record, sizeof record);
        consume(link, record.length);
    }
    dispatch(link, packet, UCP_AM_SEND_FLAG_EAGER, packet->bytes, packet->size);
}

static bool may_send(const struct link *link)
{
    return link->round <= link->network.credit + link->network.window && !link_failed(link);
}

/* Sends as much of the queue as credit and the per-peer limits allow. A link that lacks credit
 * leaves `holding`, and on_credit puts it back. */
static void flush(struct link *link)
{
    struct network *network = &link->network;
    network->due = 0;
    while (!ranges_empty(&network->queue) && may_send(link)) {
        struct record record = next_record(link);
        if (goes_in_bulk(link, record)) {
            /* Limit the bytes in TCP rendezvous: pings queue behind them, and only a completion
             * shows meanwhile that the peer is alive. */
            if (transport.peers[link->peer].rendezvous_bytes >= 2 * TCP_PIECE ||
                transport.peers[link->peer].bulks >= BULKS_PER_PEER)
                break;
            send_bulk(link, record);
        } else if (transport.peers[link->peer].packets < PACKETS_PER_PEER) {
            send_packet(link);
        } else {
            break;
        }
    }
    network->last_send = clock_ns();
    set_listed(link, false);
    bool blocked = !ranges_empty(&network->queue) && may_send(link);
    if (UNLIKELY(blocked || network->blocked))
        set_blocked(link, blocked);
}

static bool worth_a_message(const struct link *link, uint64_t marked)
{
    return marked == link->span || (link->bytes && marked - link->network.moved >= SEND_AT);
}

bool network_join_held(struct link *link, int partition)
{
    struct network *network = &link->network;
    uint64_t marked = network->marked + link->send_unit;
    if (!network->joinable || link_failed(link) || worth_a_message(link, marked) ||
        !ranges_extend(&network->queue, partition))
        return false;
    network->marked = marked;
    return true;
}

static void send_range(struct link *link, struct range partitions)
{
    struct network *network = &link->network;
    bool first = ranges_empty(&network->queue);
    if (!(network->consumed ? ranges_append : ranges_merge)(&network->queue, partitions)) {
        out_of_memory(link, link->round);
        return;
    }
    network->marked += (uint64_t)partitions.count * link->send_unit;
    if (!may_send(link))
        return;
    if (worth_a_message(link, network->marked)) {
        flush(link);
    } else if (first) {
        network->due = network->last_send + NETWORK_HOLD_NS;
        if (clock_ns() >= network->due)
            flush(link);
        else
            set_listed(link, true);
    }
}

bool network_holding(void)
{
    return !LIST_EMPTY(&holding) || blocked_links;
}

/* Flushes a peer's blocked links in order. Stops at the first that stays blocked, so that a poll
 * does not visit them all. */
static void unblock(struct peer *peer)
{
    for (struct link *link; (link = TAILQ_FIRST(&peer->blocked));) {
        flush(link);
        if (link->network.blocked)
            return;
    }
}

void network_poll(void)
{
    for (struct peer *peer = LIST_FIRST(&transport.partners); peer && blocked_links;
         peer = LIST_NEXT(peer, entry))
        unblock(peer);
    uint64_t now = network_holding() ? clock_ns() : 0;
    for (struct link *link = LIST_FIRST(&holding), *next; link; link = next) {
        next = LIST_NEXT(link, network.entry);
        if (now >= link->network.due)
            flush(link);
    }
}

/* Reads a message's header, and returns the link that it is for, or NULL if that is gone. */
static struct link *target_link(const void *bytes, struct header *header)
{
    memcpy(header, bytes, sizeof *header);
    struct link *link = link_find(header->id);
    if (link) {
        transport_note_alive(link->peer);
        transport.peers[link->peer].talked = true;
    }
    return link;
}

static void send_credit(struct link *link)
{
    if (UNLIKELY(transport.in_flight >= CREDIT_QUEUE_AT)) {
        struct header header = {link->peer_id, link->round, 0};
        transport_send_header(link->peer, AM_CREDIT, &header, sizeof header);
        return;
    }
    struct packet *packet = new_packet(link, AM_CREDIT, 0);
    if (packet)
        dispatch(link, packet, UCP_AM_SEND_FLAG_EAGER, NULL, 0);
}

/* The receiver grants its round. The sender asks for credit, once, by sending a credit message of
 * its own. */
static bool prepare(struct link *link)
{
    struct network *network = &link->network;
    if (network->credit < link->round && !(link->sends && network->asked)) {
        if (link->sends)
            network->asked = true;
        else
            network->credit = link->round;
        send_credit(link);
    }
    return network->credit >= link->round;
}

static ucs_status_t on_credit(void *unused, const void *header_bytes, size_t header_size,
                              void *data, size_t size, const ucp_am_recv_param_t *parameters)
{
    (void)unused, (void)header_size, (void)data, (void)size, (void)parameters;
    struct header header;
    struct link *link = target_link(header_bytes, &header);
    if (link && !link->sends) {
        link->network.asked = true;
        if (link->route)
            prepare(link);
    } else if (link) {
        link->network.credit = max_u64(link->network.credit, header.round);
        if (!ranges_empty(&link->network.queue))
            set_listed(link, true);
    }
    return UCS_OK;
}

/* ---- Receiving ---- */

static void count_arrival(struct link *link, uint64_t position, uint64_t length)
{
    link->network.moved += length;
    if (link->network.moved < link->span)
        link_count_received(link, position, length);
    if (UNLIKELY(link->track))
        tracing_received(link, position, length);
}

static void place(struct link *link, struct record record, const char *data)
{
    if (link->bytes)
        buffer_unpack(link->buffer, data, record.position, record.length);
    count_arrival(link, record.position, record.length);
}

static void unpack(struct link *link, enum am_id id, uint64_t position, const char *data,
                   uint64_t size)
{
    if (id == AM_BULK) {
        place(link, (struct record){position, size}, data);
        return;
    }
    for (const char *end = data + size; data < end;) {
        struct record record;
        memcpy(&record, data, sizeof record);
        place(link, record, data + sizeof record);
        data += sizeof record + (link->bytes ? record.length : 0);
    }
}

static void keep_for_later(struct link *link, enum am_id id, struct header header, const void *data,
                           uint64_t size)
{
    struct packet *packet = malloc(sizeof *packet + size);
    if (!packet) {
        out_of_memory(link, header.round);
        return;
    }
    *packet = (struct packet){link->network.early, header, id, .size = size};
    memcpy(packet->bytes, data, size);
    link->network.early = packet;
}

static void on_fetched(void *operation, ucs_status_t status, size_t size, void *context)
{
    struct packet *packet = context;
    struct link *link = link_find(packet->own_id);
    if (status == UCS_OK)
        transport_note_alive(packet->peer);
    if (link && status == UCS_OK)
        count_arrival(link, packet->header.position, size);
    retire(packet, status);
    transport_send_done(operation);
}

/* Receives the data of a rendezvous straight into the buffer. */
static ucs_status_t fetch(struct link *link, uint64_t position, void *descriptor, uint64_t size)
{
    struct packet *packet = new_packet(link, AM_BULK, position);
    if (!packet)
        return UCS_OK;
    ucp_request_param_t parameters = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_MEMORY_TYPE | UCP_OP_ATTR_FLAG_NO_IMM_CMPL,
        .memory_type = memory_type(link, true),
        .cb.recv_am = on_fetched,
        .user_data = packet};
    transport.in_flight++;
    ucs_status_ptr_t operation = ucp_am_recv_data_nbx(
        transport.worker, descriptor, bulk_address(link, position), size, &parameters);
    /* After this error UCX never answers the sender, whose operation could then never complete. */
    if (UCS_PTR_IS_ERR(operation))
        transport_abort_job("cannot fetch from rank %d: %s", link->peer,
                            ucs_status_string(UCS_PTR_STATUS(operation)));
    return UCS_INPROGRESS;
}

/* Returning UCS_OK drops a rendezvous that was not fetched, and completes it at the sender. Only a
 * round that the receiver has granted is sent by rendezvous. */
static ucs_status_t receive(enum am_id id, const void *header_bytes, void *data, size_t size,
                            const ucp_am_recv_param_t *parameters)
{
    struct header header;
    struct link *link = target_link(header_bytes, &header);
    if (!link || link_failed(link) ||
        header.round > atomic_load_explicit(&link->last_good, memory_order_relaxed))
        return UCS_OK;
    if (parameters->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)
        return fetch(link, header.position, data, size);
    if (link->route && header.round == link->round)
        unpack(link, id, header.position, data, size);
    else
        keep_for_later(link, id, header, data, size);
    return UCS_OK;
}

static ucs_status_t on_packet(void *unused, const void *header, size_t header_size, void *data,
                              size_t size, const ucp_am_recv_param_t *parameters)
{
    (void)unused, (void)header_size;
    return receive(AM_PACKET, header, data, size, parameters);
}

static ucs_status_t on_bulk(void *unused, const void *header, size_t header_size, void *data,
                            size_t size, const ucp_am_recv_param_t *parameters)
{
    (void)unused, (void)header_size;
    return receive(AM_BULK, header, data, size, parameters);
}

static void start(struct link *link)
{
    struct network *network = &link->network;
    network->moved = network->marked = 0;
    links += link->round == 1;
    if (link->sends)
        return;
    /* Round 1 is always granted, because the sender's Pbuf_prepare may have asked before this link
     * existed. */
    if (link->round == 1 || network->asked || link->round - network->credit > network->window / 2)
        prepare(link);
    for (struct packet **at = &network->early; *at;) {
        struct packet *packet = *at;
        if (packet->header.round == link->round) {
            unpack(link, packet->id, packet->header.position, packet->bytes, packet->size);
            *at = packet->next;
            free(packet);
        } else {
            at = &packet->next;
        }
    }
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */

static bool advance(struct link *link, bool eager)
{
    (void)eager;
    return link->network.moved == link->span && link->network.operations == 0;
}

static bool arrived(struct link *link, int partition)
{
    return link->network.moved == link->span || link_has_received(link, partition);
}

static bool abort_round(struct link *link)
{
    return link->network.operations == 0;
}

static bool is_complete(struct link *link)
{
    return advance(link, false);
}

static void free_packets(struct packet **list)
{
    while (*list) {
        struct packet *packet = *list;
        *list = packet->next;
        free(packet);
    }
}

bool network_in_use(void)
{
    return links > 0;
}

static void release(struct link *link)
{
    link_refund(link);
    links -= link->route == &network_route && link->round > 0;
    set_listed(link, false);
    if (link->network.blocked)
        set_blocked(link, false);
    ranges_free(&link->network.queue);
    free_packets(&link->network.early);
}

const struct route network_route = {
    .name = "network",
    .propose = network_propose,
    .accept = network_accept,
    .release = release,
    .start = start,
    .send = send_range,
    .advance = advance,
    .is_complete = is_complete,
    .arrived = arrived,
    .prepare = prepare,
    .abort = abort_round,
};

void network_open(void)
{
    transport_listen(AM_PACKET, on_packet);
    transport_listen(AM_BULK, on_bulk);
    transport_listen(AM_CREDIT, on_credit);
}

void network_close(void)
{
    free_packets(&spare[0]);
    free_packets(&spare[1]);
}
