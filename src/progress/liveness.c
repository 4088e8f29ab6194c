/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks on peers: through the operating system for those on this host, and by pings for others.
 * The value of a ping or pong says whether its sender is in MPI_Finalize. */
#include "progress/liveness.h"

#include "pair/pairing.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_INTERVAL ((uint64_t)1000000000) /* between checks, in ns */
#define REPORT_AFTER (20 * LONGEST_INTERVAL)    /* ns of silence before a warning */

static _Atomic uint64_t next_check;
static bool in_finalize;

bool liveness_due(uint64_t now)
{
    return now >= atomic_load_explicit(&next_check, memory_order_relaxed);
}

static void post(int rank, enum control_kind kind)
{
    struct control_header header = {.kind = kind, .value = in_finalize};
    transport_send_control(rank, &header, sizeof header, NULL, 0);
}

/* kill() succeeds on a process that its parent has not reaped, so a pidfd is tried first. */
static bool has_ended(pid_t pid)
{
    struct pollfd end = {(int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0};
    if (end.fd < 0)
        return kill(pid, 0) != 0 && errno == ESRCH;
    bool ended = poll(&end, 1, 0) > 0;
    close(end.fd);
    return ended;
}

/* Whether a signal or a debugger has stopped the process. In /proc/PID/stat, the state follows the
 * name, which is in parentheses. */
static bool is_stopped(pid_t pid)
{
    char path[32], text[64] = "";
    (void)snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");
    const char *name_end = file && fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
    if (file)
        (void)fclose(file);
    return name_end && (name_end[2] == 'T' || name_end[2] == 't');
}

static void report_once(int rank, const struct peer *peer, uint64_t interval, const char *state)
{
    if (peer->silent_checks == REPORT_AFTER / interval)
        (void)fprintf(stderr, "partix: rank %d keeps waiting: for %d s, rank %d %s\n",
                      transport.rank, (int)(REPORT_AFTER / LONGEST_INTERVAL), rank, state);
}

/* Checks a peer on this host. The operating system knows whether the process exists, so silence
 * never ends the job. A peer with unlinked requests is pinged, to learn if it is in
 * MPI_Finalize. */
static void check_near(int rank, struct peer *peer, uint64_t interval)
{
    if (has_ended(peer->pid))
        transport_abort_job("rank %d has ended without MPI_Finalize", rank);
    peer->silent_checks = is_stopped(peer->pid) ? peer->silent_checks + 1 : 0;
    report_once(rank, peer, interval, "has been stopped");
    if (peer->links > peer->linked && !peer->pinged) {
        peer->pinged = true;
        post(rank, CONTROL_PING);
    }
}

/* Checks any other peer. Silence is counted in checks and not by the clock, because the peer was
 * not pinged while this rank computed or the job was suspended. A peer that is sending gets an
 * unsolicited pong, because its pings may be queued behind its other messages. */
static void check_far(int rank, struct peer *peer, uint64_t interval)
{
    if (settings.peer_timeout_ns && peer->silent_checks > settings.peer_timeout_ns / interval)
        transport_abort_job(
            "rank %d has not answered for %g s (PARTIX_PEER_TIMEOUT); it has died, is "
            "stopped, or cannot be reached",
            rank, (double)settings.peer_timeout_ns / 1e9);
    report_once(rank, peer, interval, "has not answered; it is stopped or cut off");
    if (peer->silent_checks++ > 0 || peer->links > peer->linked)
        post(rank, CONTROL_PING);
    else if (peer->talked)
        post(rank, CONTROL_PONG);
    peer->talked = false;
}

void liveness_poll(uint64_t now)
{
    if (!liveness_due(now))
        return;
    uint64_t interval = settings.peer_timeout_ns
                            ? min_u64(LONGEST_INTERVAL, settings.peer_timeout_ns / 8)
                            : LONGEST_INTERVAL;
    atomic_store_explicit(&next_check, now + interval, memory_order_relaxed);
    struct peer *peer;
    LIST_FOREACH (peer, &transport.partners, entry) {
        int rank = (int)(peer - transport.peers);
        if (rank != transport.rank && peer->near)
            check_near(rank, peer, interval);
        else if (rank != transport.rank)
            check_far(rank, peer, interval);
    }
}

/* Fails a started request that a finalizing peer has not matched. Control messages arrive in order,
 * so every Start of that peer is known by the time of its pong. */
static void fail_if_unmatched(struct link *link, void *rank)
{
    if (link->peer == *(int *)rank && !link->peer_id && link->round > 0)
        link_fail(link, 0, false, MPI_ERR_OTHER,
                  "rank %d of MPI_COMM_WORLD called MPI_Finalize without starting a matching %s",
                  link->peer, link->sends ? "receive" : "send");
}

void liveness_read(const struct control_message *message)
{
    const struct control_header *header = (const void *)message->body;
    int rank = message->peer;
    if (header->kind == CONTROL_PING) {
        post(rank, CONTROL_PONG);
        return;
    }
    transport.peers[rank].pinged = false;
    if (header->value)
        link_each(fail_if_unmatched, &rank);
}

static void abandon(struct link *link, void *unused)
{
    (void)unused;
    struct partix_request *request = CONTAINER_OF(link, struct partix_request, link);
    if (!request->freed)
        request->rounds->abandon(request);
}

void liveness_leave(void)
{
    in_finalize = true;
    link_each(abandon, NULL);
}

void liveness_close(void)
{
    in_finalize = false;
}
