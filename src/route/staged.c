/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The staged route. The channel holds the receiver's round and a ring of slots, each with room for
 * a whole message. A send round completes only when the next round's slot is free. So Pready can
 * always copy at once, and neither side ever has work to do for the other.
 *
 * A slot announces data in two ways. Parrived reads a flag per partition. Wait normally reads only
 * `watermark`, which changes every few KiB, so the sender's flag stores stay in its own cache.
 *
 * Small partitions are also stored twice, because small writes to lines that the receiver has read
 * are slow. Pready writes to a bounce buffer, which the receiver reads only after seeing a flag.
 * Whenever `watermark` moves, the sender transfers those bytes to the payload in one long copy.
 */
#include "base/util.h"
#include "route/channel.h"

#define MESSAGE_MOST (4 * MIB)
#define STEP (16 * 1024U)     /* bytes between moves of `watermark` */
#define TINY_MOST 32          /* bytes of a partition that takes longer to mark than to copy */
#define QUICK_MOST 256        /* bytes of a partition that is copied without a call */
#define BOUNCE_MOST (2 * KIB) /* largest partition that uses the bounce buffer */
#define BOUNCE_LEAST 256      /* a message must be longer than this to use it */
#define BOUNCE_GAP 1024       /* keeps the receiver's prefetcher out of the bounce buffer */
#define PREFETCH_MOST KIB     /* bytes of a message whose next slot is fetched ahead */
#define SCAN_LEAST (8 * KIB)  /* bytes of an out-of-order partition that Wait copies singly */

/* The high half of `watermark` is the round's low 32 bits. The low half is the number of bytes that
 * are ready in order, or WATERMARK_ALL once every partition is. WATERMARK_SCATTERED is added when
 * large partitions were marked out of order, and tells Wait to scan the flags. */
#define WATERMARK_ALL UINT32_MAX
#define WATERMARK_SCATTERED ((uint32_t)1 << 31)

static _Atomic uint64_t *receiver_round(const struct link *link)
{
    return (_Atomic uint64_t *)(void *)link->channel;
}

/* Lays the channel out, and returns its size. */
static uint64_t lay_out(struct link *link)
{
    struct staged *staged = &link->staged;
    uint64_t flags = (uint64_t)link->send_partitions, word = sizeof(uint64_t);
    *staged = (struct staged){0};
    if (word + link->bytes + flags <= CACHE_LINE) {
        staged->bounce_offset = staged->payload_offset = (uint32_t)word;
        staged->flags_offset = (uint32_t)(word + link->bytes);
        staged->slot_size = CACHE_LINE;
    } else {
        staged->payload_offset = CACHE_LINE;
        uint32_t room = (uint32_t)round_up(link->bytes, CACHE_LINE);
        bool bounces =
            flags > 1 && link->bytes > BOUNCE_LEAST && link->bytes / flags <= BOUNCE_MOST;
        staged->bounce_offset = CACHE_LINE + (bounces ? room + BOUNCE_GAP : 0);
        staged->flags_offset = staged->bounce_offset + room;
        staged->slot_size = (uint32_t)round_up(staged->flags_offset + flags, CACHE_LINE);
    }
    staged->slots = staged->slot_size <= 4 * KIB ? 4 : 2;
    staged->unit = (uint32_t)(link->bytes / (uint64_t)(link->sends ? link->send_partitions
                                                                   : link->receive_partitions));
    return CACHE_LINE + (uint64_t)staged->slots * staged->slot_size;
}

static char *slot_of(const struct link *link, uint64_t round)
{
    return link->channel + CACHE_LINE + (round & (link->staged.slots - 1)) * link->staged.slot_size;
}

/* A slot is first used in one of the rounds 1 to `slots`, so a stamp of 0 is never current then. */
static void clear_channel(const struct link *link)
{
    atomic_store_explicit(receiver_round(link), 0, memory_order_relaxed);
    for (uint64_t round = 0; round < link->staged.slots; round++) {
        memset(slot_of(link, round), 0, sizeof(uint64_t));
        memset(slot_of(link, round) + link->staged.flags_offset, 0, (size_t)link->send_partitions);
    }
}

static const char *propose(struct link *link, const struct offer *theirs,
                           const struct partix_layout *layout, struct plan *plan)
{
    (void)theirs, (void)layout;
    if (link->bytes > MESSAGE_MOST || (uint64_t)link->send_partitions > MESSAGE_MOST)
        return link->bytes ? "over 4 MiB" : "too many partitions";
    uint64_t size = lay_out(link);
    if (!link_charge(link, size))
        return "the peer's 32 MiB of staging would not hold it";
    const char *refusal = channel_create(link, size, plan);
    if (!refusal)
        clear_channel(link);
    return refusal;
}

static bool accept_plan(struct link *link, const struct offer *theirs,
                        const struct partix_layout *layout, const struct plan *plan)
{
    (void)theirs, (void)layout;
    lay_out(link);
    return channel_attach(link, plan);
}

static void release(struct link *link)
{
    channel_release(link);
    link_refund(link);
}

static uint32_t step_of(const struct staged *staged)
{
    return staged->unit <= TINY_MOST ? STEP / 2 : STEP;
}

/* Sets `quick_end` so that the partition which moves `watermark` next, and the last partition, go
 * through send_range. */
static void plan_quick(struct link *link)
{
    struct staged *staged = &link->staged;
    if (staged->unit - 1 < QUICK_MOST && !link->buffer.layout && !staged->singles)
        staged->quick_end = (int)min_u64((uint64_t)link->send_partitions - 1,
                                         (staged->published + step_of(staged) - 1) / staged->unit);
}

static void start(struct link *link)
{
    struct staged *staged = &link->staged;
    char *slot = slot_of(link, link->round);
    staged->watermark = (_Atomic uint64_t *)(void *)slot;
    staged->flags = (_Atomic uint8_t *)(slot + staged->flags_offset);
    staged->payload = slot + staged->payload_offset;
    staged->bounce = slot + staged->bounce_offset;
    staged->in_order = staged->published = 0;
    scan_delay_restart(&staged->scan_delay);
    staged->singles = 0;
    staged->complete = false;
    staged->next = 0;
    staged->stamp = (uint8_t)link->round;
    staged->source = link->buffer.base;
    if (link->sends)
        plan_quick(link);
    /* Releases [staged-credit]: the reads of earlier slots. */
    if (!link->sends)
        atomic_store_explicit(receiver_round(link), link->round, memory_order_release);
}

/* Releases [staged-watermark]: the payload. */
static void publish(struct link *link, uint32_t watermark)
{
    struct staged *staged = &link->staged;
    if (staged->bounce != staged->payload) {
        uint32_t from = staged->published & ~WATERMARK_SCATTERED;
        uint32_t end =
            watermark == WATERMARK_ALL ? (uint32_t)link->bytes : watermark & ~WATERMARK_SCATTERED;
        copy_across(staged->payload + from, staged->bounce + from, end - from);
    }
    link->staged.published = watermark;
    atomic_store_explicit(link->staged.watermark, link->round << 32 | watermark,
                          memory_order_release);
}

static inline void copy_in(struct link *link, uint32_t position, uint32_t bytes)
{
    if (link->buffer.layout)
        buffer_pack_across(link->staged.bounce + position, link->buffer, position, bytes);
    else if (bytes)
        copy_across(link->staged.bounce + position, link->buffer.base + position, bytes);
}

static void send_range(struct link *link, struct range partitions)
{
    struct staged *staged = &link->staged;
    uint32_t position = (uint32_t)partitions.first * staged->unit;
    uint32_t end = position + (uint32_t)partitions.count * staged->unit;
    bool in_order = partitions.first == staged->next && !(staged->published & WATERMARK_SCATTERED);
    for (; UNLIKELY(end - position > STEP) && in_order; position += STEP) {
        copy_in(link, position, STEP);
        publish(link, position + STEP);
    }
    copy_in(link, position, end - position);

    /* Each store releases [staged-flag]: its partition's bytes in the bounce buffer. */
    for (int i = 0; i < partitions.count; i++)
        atomic_store_explicit(&staged->flags[partitions.first + i], (uint8_t)link->round,
                              memory_order_release);
    *(in_order ? &staged->next : &staged->singles) += partitions.count;
    staged->quick_end = in_order ? staged->quick_end : 0;
    if (staged->next + staged->singles == link->send_partitions) {
        publish(link, WATERMARK_ALL);
    } else if (in_order) {
        if (end - staged->published >= step_of(staged)) {
            publish(link, end);
            plan_quick(link);
        }
    } else if (staged->unit >= SCAN_LEAST && !(staged->published & WATERMARK_SCATTERED)) {
        publish(link, staged->published | WATERMARK_SCATTERED);
    }
}

/* Acquires [staged-credit]. */
static bool has_credit(struct link *link, uint64_t round)
{
    if (link->staged.credit < round)
        link->staged.credit = atomic_load_explicit(receiver_round(link), memory_order_acquire);
    return link->staged.credit >= round;
}

static inline void copy_out(struct link *link, const char *from, uint32_t position, uint32_t end)
{
    if (position >= end)
        return;
    if (link->buffer.layout)
        buffer_unpack(link->buffer, from + position, position, end - position);
    else
        copy_across(link->buffer.base + position, from + position, end - position);
}

/* The program may modify a partition once it has arrived, so each is copied out only once. */
static bool arrived(struct link *link, int partition)
{
    struct staged *staged = &link->staged;
    uint32_t begin = (uint32_t)partition * staged->unit, end = begin + staged->unit;
    if (staged->complete || (end > 0 && end <= staged->in_order) ||
        link_has_received(link, partition))
        return true;

    uint64_t first = (uint64_t)partition, last = first;
    if (link->send_partitions != link->receive_partitions) {
        first = first * link->receive_unit / link->send_unit;
        last = ((last + 1) * link->receive_unit - 1) / link->send_unit;
    }
    /* Check the last flag first: with in-order marks it is the last to be set. Acquires
     * [staged-flag]. */
    for (uint64_t sent = last + 1; sent-- > first;) {
        if (atomic_load_explicit(&staged->flags[sent], memory_order_acquire) !=
            (uint8_t)link->round)
            return false;
    }
    copy_out(link, staged->bounce, begin > staged->in_order ? begin : staged->in_order, end);
    link->received[partition] = link->round * link->receive_unit;
    staged->singles++;
    return true;
}

/* Copies out up to `end`, skipping the partitions that were copied out singly. */
static void copy_out_in_order(struct link *link, const char *source, uint32_t end)
{
    struct staged *staged = &link->staged;
    uint32_t from = staged->in_order;
    if (end <= from)
        return;
    if (staged->singles) {
        for (uint32_t next = from / staged->unit; next * staged->unit < end; next++) {
            if (link_has_received(link, (int)next)) {
                copy_out(link, source, from, next * staged->unit);
                from = (next + 1) * staged->unit;
            }
        }
    }
    copy_out(link, source, from, end);
    scan_delay_restart(&staged->scan_delay);
    staged->in_order = end;
}

/* Whether every partition has been copied out. The last flag is stored before `watermark`, and a
 * program that has seen every partition arrive expects its next Test to succeed. So completion must
 * not wait for `watermark`. */
static bool all_arrived(struct link *link)
{
    struct staged *staged = &link->staged;
    while (staged->next < link->receive_partitions &&
           ((uint32_t)staged->next < (staged->unit ? staged->in_order / staged->unit : 0) ||
            link_has_received(link, staged->next)))
        staged->next++;
    return staged->next == link->receive_partitions;
}

/* Copies out the flagged partitions that follow `in_order`, which a sender that pauses leaves
 * beyond `watermark`. Returns whether there were any. */
static bool copy_out_flagged(struct link *link)
{
    struct staged *staged = &link->staged;
    uint32_t unit = (uint32_t)link->send_unit, first = staged->in_order / unit, next = first;
    /* Acquires [staged-flag]. */
    while (next < (uint32_t)link->send_partitions &&
           atomic_load_explicit(&staged->flags[next], memory_order_acquire) == (uint8_t)link->round)
        next++;
    if (next == first)
        return false;
    copy_out_in_order(link, staged->bounce, next * unit);
    staged->complete = staged->in_order == link->bytes;
    return true;
}

/* Reading the flags slows a busy sender, so Wait reads them only when `watermark` stands still.
 * Once some of the round has arrived, Wait reads them on every poll until more does. */
static bool collect_when_stalled(struct link *link)
{
    struct staged *staged = &link->staged;
    if (scan_delay_is_over(&staged->scan_delay) &&
        (!link->bytes || copy_out_flagged(link) || !staged->in_order))
        scan_delay_restart(&staged->scan_delay);
    return staged->complete;
}

static bool collect(struct link *link)
{
    struct staged *staged = &link->staged;
    if (staged->singles && all_arrived(link))
        staged->complete = true;
    /* Acquires [staged-watermark]. */
    uint64_t word = atomic_load_explicit(staged->watermark, memory_order_acquire);
    uint32_t watermark = (uint32_t)word;
    if (staged->complete)
        return true;
    if (word >> 32 != (uint32_t)link->round)
        return collect_when_stalled(link);
    if (watermark == WATERMARK_ALL) {
        copy_out_in_order(link, staged->payload, (uint32_t)link->bytes);
        staged->complete = true;
        return true;
    }
    copy_out_in_order(link, staged->payload, watermark & ~WATERMARK_SCATTERED);
    if ((watermark & WATERMARK_SCATTERED) && staged->unit >= SCAN_LEAST) {
        for (int partition = 0; partition < link->receive_partitions; partition++)
            arrived(link, partition);
    }
    return collect_when_stalled(link);
}

static bool advance(struct link *link, bool eager)
{
    (void)eager;
    if (!link->sends)
        return collect(link);
    /* The next round's slot is free once the receiver has started the round after its last use. */
    uint64_t slack = link->staged.slots - 2;
    if (link->staged.published != WATERMARK_ALL ||
        (link->round > slack && !has_credit(link, link->round - slack)))
        return false;
    /* Prefetch a small message's next slot for writing. */
    const char *next = slot_of(link, link->round + 1);
    for (uint64_t at = CACHE_LINE;
         link->bytes <= PREFETCH_MOST && at < link->staged.payload_offset + link->bytes;
         at += CACHE_LINE)
        prefetch_for_write(next + at);
    return true;
}

static bool is_complete(struct link *link)
{
    return link->sends ? advance(link, false) : link->staged.complete;
}

static bool prepare(struct link *link)
{
    return !link->sends || has_credit(link, link->round);
}

static bool abort_round(struct link *link)
{
    (void)link;
    return true;
}

const struct route staged_route = {
    .name = "staged",
    .passive = true,
    .propose = propose,
    .accept = accept_plan,
    .release = release,
    .start = start,
    .send = send_range,
    .advance = advance,
    .is_complete = is_complete,
    .arrived = arrived,
    .prepare = prepare,
    .abort = abort_round,
};
