/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds a stall's cause from both sides' snapshots, and prints it with a rate limit. */
#include "watchdog/stall.h"

#include "base/text.h"
#include "trace/event.h"
#include "transport/transport.h"

#include <inttypes.h>

/* At most MAX_LINES lines are printed for one cause. The count restarts after a watchdog period
 * without that cause, or BURST_PERIODS periods after the last line. */
#define MAX_LINES 8
#define BURST_PERIODS 60

enum cause { UNMATCHED, NO_RECEIVER, NO_SENDER, UNMARKED, NO_ANSWER, IN_TRANSIT, CAUSES };

static const char *const cause_names[] = {[UNMATCHED] = "unmatched",
                                          [NO_RECEIVER] = "receiver not started",
                                          [NO_SENDER] = "sender not started",
                                          [UNMARKED] = "partitions never marked",
                                          [NO_ANSWER] = "peer does not answer",
                                          [IN_TRANSIT] = "transfer unfinished"};

/* The rate limit of each cause. */
static struct budget {
    unsigned lines;
    uint64_t last_line, last_stall; /* times, in nanoseconds */
    uint64_t left_out;              /* stalls not printed since the last summary */
} budgets[CAUSES];

/* Matching happens on the receiving rank, so only its snapshot says why a request is unmatched. */
static const struct match_diagnosis *diagnosis_of(const struct stall *stall)
{
    return stall->sends ? &stall->theirs.diagnosis : &stall->ours.diagnosis;
}

/* The sender's snapshot if the sender is in this round and has unmarked partitions, or else
 * NULL. */
static const struct snapshot *unready_sender(const struct stall *stall)
{
    const struct snapshot *sender = stall->sends ? &stall->ours : &stall->theirs;
    return sender->round == stall->ours.round && sender->unmarked ? sender : NULL;
}

/* Returns CAUSES if there is nothing to report. */
static enum cause find_cause(const struct stall *stall)
{
    if (diagnosis_of(stall)->state != MATCH_MADE)
        return UNMATCHED;
    if (!stall->answered)
        return NO_ANSWER;
    if (stall->theirs.round < stall->ours.round)
        return stall->sends ? NO_RECEIVER : NO_SENDER;
    if (unready_sender(stall))
        return UNMARKED;
    return stall->ours.transferring || stall->theirs.transferring ? IN_TRANSIT : CAUSES;
}

static void explain_unmatched(struct text *line, const struct stall *stall)
{
    const struct match_diagnosis *diagnosis = diagnosis_of(stall);
    const char *opposite = stall->sends ? "receive" : "send";
    if (diagnosis->state == MATCH_NOT_STARTED) {
        text_add(line, ": the peer's %s is initialised, but not started", opposite);
        return;
    }
    text_add(line, ": no init of the peer's %s seen", opposite);
    if (diagnosis->has_stray)
        text_add(line, "; the peer has an unmatched %s with tag %d%s", opposite,
                 diagnosis->stray_tag,
                 diagnosis->stray_elsewhere ? " on another communicator" : "");
}

static void list_gaps(struct text *line, const struct snapshot *sender)
{
    int listed = 0;
    for (int i = 0; i < sender->gap_count; i++) {
        struct range gap = sender->gaps[i];
        text_add(line, "%s%d", i ? "," : ": ", gap.first);
        if (gap.count > 1)
            text_add(line, "-%d", gap.first + gap.count - 1);
        listed += gap.count;
    }
    text_add(line, "%s (%d of the sender's %d)", listed < sender->unmarked ? ",..." : "",
             sender->unmarked, sender->partitions);
}

static void print(const struct stall *stall, enum cause cause)
{
    struct text line = {0};
    text_add(&line, "stalled for %.1f s: %s, round %" PRIu64 ", route %s: %s",
             (double)stall->quiet_ns / 1e9,
             request_name(stall->sends, stall->peer, stall->tag).text, stall->ours.round,
             stall->route, cause_names[cause]);
    if (cause == UNMATCHED)
        explain_unmatched(&line, stall);
    if (cause == NO_RECEIVER || cause == NO_SENDER)
        text_add(&line, ": its last round is %" PRIu64 "%s", stall->theirs.round,
                 stall->theirs.enqueued ? ", and a stream has yet to run its Start or Wait" : "");
    const struct snapshot *sender = cause == UNMATCHED ? NULL : unready_sender(stall);
    if (sender && cause != UNMARKED)
        text_add(&line, "; %s", cause_names[UNMARKED]);
    if (sender)
        list_gaps(&line, sender);
    (void)fprintf(stderr, "partix: rank %d: %s\n", transport.rank, line.chars);
}

void stall_report(const struct stall *stall, uint64_t now)
{
    enum cause cause = find_cause(stall);
    if (cause == CAUSES)
        return;
    struct budget *budget = &budgets[cause];
    if (now - budget->last_stall >= settings.watchdog_ns ||
        now - budget->last_line >= BURST_PERIODS * settings.watchdog_ns)
        budget->lines = 0;
    budget->last_stall = now;
    if (budget->lines == MAX_LINES) {
        budget->left_out++;
        return;
    }
    budget->lines++;
    budget->last_line = now;
    print(stall, cause);
}

void stall_summarise(void)
{
    for (int cause = 0; cause < CAUSES; cause++) {
        if (budgets[cause].left_out)
            (void)fprintf(stderr, "partix: rank %d: %" PRIu64 " more stalled: %s\n", transport.rank,
                          budgets[cause].left_out, cause_names[cause]);
        budgets[cause].left_out = 0;
    }
}
