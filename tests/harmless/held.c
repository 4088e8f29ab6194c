/* SPDX-License-Identifier: BSD-3-Clause */
/* Rank 0 is stopped in the middle of a round, as by a debugger. Rank 1 must say so on stderr, keep
 * waiting, and finish the round once rank 0 goes on. */
#include "support/side.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int pipe_ends[2];
static pid_t held;

static void *resume_after_report(void *unused)
{
    char line[200];
    FILE *reports = fdopen(pipe_ends[0], "r");
    CHECK(reports && fgets(line, sizeof line, reports));
    CHECK_MSG(strstr(line, "rank 1 keeps waiting") && strstr(line, "rank 0 has"), "%s", line);
    CHECK_EQ(kill(held, SIGCONT), 0);
    return unused;
}

int main(int argc, char **argv)
{
    test_begin(&argc, &argv, MPI_THREAD_FUNNELED);
    held = getpid();
    CHECK_OK(MPI_Bcast(&held, sizeof held, MPI_BYTE, 0, MPI_COMM_WORLD));
    struct side side = side_pair(2, SIDE_MEDIUM);
    side_round(&side, 1);
    side_start(&side);
    if (side.sends) {
        CHECK_EQ(raise(SIGSTOP), 0);
        side_mark_all(&side, 2);
        side_finish(&side, 2);
    } else {
        pthread_t listener;
        int before = dup(STDERR_FILENO);
        CHECK(pipe(pipe_ends) == 0 && dup2(pipe_ends[1], STDERR_FILENO) >= 0);
        CHECK_EQ(pthread_create(&listener, NULL, resume_after_report, NULL), 0);
        /* Polls sparingly, since other tests run meanwhile. */
        while (!side_arrived(&side, 0))
            test_sleep_us(20);
        CHECK_EQ(pthread_join(listener, NULL), 0);
        CHECK(dup2(before, STDERR_FILENO) >= 0);
        side_finish(&side, 2);
    }
    side_close(&side);
    return test_end();
}
