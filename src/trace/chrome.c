/* SPDX-License-Identifier: BSD-3-Clause */
/* In the trace, a rank is shown as a process and a request as a thread. A round is a slice. Each
 * event of a partition is a slice of 1 ns within it, since only slices can anchor arrows. */
#include "trace/chrome.h"

#include "base/ranges.h"
#include "base/util.h"
#include "trace/ring.h"

#include <inttypes.h>
#include <stdarg.h>

#define PIECE_MOST 512 /* the most bytes that one call to put writes */
#define ARROWS_MOST 16 /* the most arrows to another rank at one event */

#define MICROSECONDS "%" PRIu64 ".%03u"
#define AS_MICROSECONDS(ns) (ns) / 1000, (unsigned)((ns) % 1000)

static const struct chrome_part *part;
static char chunk[CHROME_CHUNK];
static size_t used;

static void flush(void)
{
    if (used)
        part->write(chunk, used);
    used = 0;
}

__attribute__((format(printf, 1, 2))) static void put(const char *format, ...)
{
    if (used + PIECE_MOST > sizeof chunk)
        flush();
    va_list arguments;
    va_start(arguments, format);
    used += (size_t)vsnprintf(chunk + used, PIECE_MOST, format, arguments);
    va_end(arguments);
}

/* The text need not be UTF-8, so each byte counts as a character. */
static void put_escaped(const char *text)
{
    for (const unsigned char *at = (const void *)text; *at; at++) {
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
            put("\\u%04x", *at);
        else
            put("%c", *at);
    }
}

/* This rank's process id in the trace. Perfetto reserves 0 for the operating system. */
static int process(void)
{
    return part->rank + 1;
}

static void put_head(const char *phase, const struct subject *subject, uint64_t time)
{
    put(",\n{\"ph\":\"%s\",\"pid\":%d,\"tid\":%" PRId64 ",\"ts\":" MICROSECONDS, phase, process(),
        part->first_thread + subject->number, AS_MICROSECONDS(time));
}

static void put_process(void)
{
    const struct clocks *clocks = part->clocks;
    put("%s{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"rank %d on ",
        part->first ? "" : ",\n", process(), part->rank);
    put_escaped(part->host);
    if (ring_dropped())
        put(" (%" PRIu64 " earlier events dropped)", ring_dropped());
    put("\"}},\n{\"ph\":\"i\",\"s\":\"p\",\"pid\":%d,\"tid\":%d,\"ts\":" MICROSECONDS
        ",\"name\":\"summary\",\"args\":{\"rank\":%d,\"events\":%" PRIu64
        ",\"dropped_events\":%" PRIu64 ",\"untraced_requests\":%d,\"clock_error_ns\":%" PRIu64 "}}",
        process(), process(), AS_MICROSECONDS(clocks_convert(clocks, (uint64_t)clocks->last.local)),
        part->rank, ring->added - ring_dropped(), ring_dropped(), ring->untraced,
        max_u64((uint64_t)clocks->first.error, (uint64_t)clocks->last.error));
}

static void put_thread(const struct subject *subject)
{
    put_head("M", subject, 0);
    put(",\"name\":\"thread_name\",\"args\":{\"name\":\"%s\"}}",
        request_name(subject->sends, subject->peer, subject->tag).text);
}

static void put_round(const struct event *event, uint64_t end)
{
    const struct subject *subject = event->subject;
    uint64_t began = clocks_convert(part->clocks, event->began);
    const char *route = event->direct ? "gpu-direct" : subject->route ? subject->route : "none";
    put_head("X", subject, began);
    put(",\"dur\":" MICROSECONDS ",\"name\":\"round\",\"args\":{\"round\":%" PRIu64
        ",\"route\":\"%s\",\"partitions\":%d,\"bytes\":%" PRIu64 "%s}}",
        AS_MICROSECONDS(end - began), event->round, route, subject->partitions, subject->bytes,
        event->unfinished ? ",\"unfinished\":true" : "");
}

/* Both ranks compute the same id for an arrow, without communicating. `from` is a send partition.
 * `to` is a receive partition, or -1 for the arrow from "ready" to "sent". */
static uint64_t arrow_id(const struct event *event, int from, int to)
{
    const struct subject *subject = event->subject;
    const uint64_t words[] = {(uint64_t)(subject->sends ? part->rank : subject->peer),
                              subject->send_id, event->round, (uint64_t)from, (uint64_t)to};
    uint64_t id = 0;
    for (size_t i = 0; i < LENGTH(words); i++)
        id = mix_u64(id + words[i] + 1);
    return id;
}

static void put_arrow(const struct event *event, uint64_t time, bool leaves, int from, int to)
{
    put_head(leaves ? "s" : "f", event->subject, time);
    put(",\"cat\":\"partix\",\"name\":\"partition\",\"id\":\"0x%" PRIx64 "\"%s}",
        arrow_id(event, from, to), leaves ? "" : ",\"bp\":\"e\"");
}

/* The last few of the other side's partitions that overlap one of this side's. */
static struct range overlapping(int partition, int ours, int theirs)
{
    int first = (int)((int64_t)partition * theirs / ours);
    int last = (int)((((int64_t)partition + 1) * theirs - 1) / ours);
    int count = last - first < ARROWS_MOST ? last - first + 1 : ARROWS_MOST;
    return (struct range){last + 1 - count, count};
}

/* Writes this side's ends of the arrows between ranks. An arrow is written only if `overlapping`
 * selects it on both sides, so that none has a loose end. */
static void put_crossings(const struct event *event, uint64_t time)
{
    const struct subject *subject = event->subject;
    int own = event->partition, ours = subject->partitions, theirs = subject->peer_partitions;
    struct range others = overlapping(own, ours, theirs);
    for (int other = others.first; other < others.first + others.count; other++) {
        if (own >= overlapping(other, theirs, ours).first)
            put_arrow(event, time, subject->sends, subject->sends ? own : other,
                      subject->sends ? other : own);
    }
}

static void put_step(const struct event *event, uint64_t time)
{
    put_head("X", event->subject, time);
    put(",\"dur\":0.001,\"name\":\"%s\",\"args\":{\"round\":%" PRIu64 ",\"partition\":%d}}",
        event_name(event->kind), event->round, event->partition);
    if (!event->subject->route)
        return;
    if (event->subject->sends)
        put_arrow(event, time, event->kind == EVENT_READY, event->partition, -1);
    if (event->kind != EVENT_READY)
        put_crossings(event, time);
}

void chrome_write(const struct chrome_part *own)
{
    part = own;
    put_process();
    int count = 0;
    for (struct subject *subject = ring->subjects; subject < ring->subjects + ring->subjects_used;
         subject++) {
        if (!subject->references)
            continue;
        subject->number = count++;
        put_thread(subject);
        if (subject->open_round)
            put_round(&(struct event){.subject = subject,
                                      .round = subject->open_round,
                                      .began = subject->began,
                                      .unfinished = true},
                      clocks_convert(part->clocks, (uint64_t)part->clocks->last.local));
    }
    for (uint64_t number = ring_dropped(); number < ring->added; number++) {
        const struct event *event = ring_event(number);
        (event->kind == EVENT_ROUND ? put_round
                                    : put_step)(event, clocks_convert(part->clocks, event->time));
    }
    flush();
}
