/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * usage: faults-loss [--unseen] FATE STANCE...      under ends.sh, on 1 + stances ranks
 *
 * Rank 0 meets the fate. Every other rank has one request with it, in one of survivor.c's stances,
 * and so has to find out alone. With --unseen, the launcher learns of no rank's end until then.
 */
#include "faults/notes.h"
#include "faults/survivor.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_RANKS = 16 };

static const char *fate;

static bool fate_is(const char *name)
{
    return strcmp(fate, name) == 0;
}

static void await_survivors(const char *subject)
{
    for (int rank = 1; rank < test_size; rank++)
        note_await(subject, rank);
}

/* The launcher's child stays until every survivor has ended. The rank is left a zombie meanwhile.
 * Returns where the rank is to write its number. */
static int *hide_from_launcher(void)
{
    int *rank = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    CHECK(rank != MAP_FAILED && child >= 0);
    if (child == 0) {
        CHECK_EQ(prctl(PR_SET_PDEATHSIG, SIGKILL), 0);
        return rank;
    }
    siginfo_t end;
    CHECK_EQ(waitid(P_PID, child, &end, WEXITED | WNOWAIT), 0);
    test_rank = *rank;
    CHECK_MSG(note_exists("losing", 0), "the rank ended before the loss");
    CHECK(test_rank == 0 || end.si_status == (end.si_code == CLD_EXITED ? EXIT_FAILURE : SIGKILL));
    note_leave("ended");
    await_survivors("ended");
    _exit(EXIT_FAILURE);
}

static void on_crash(int number)
{
    static const char text[] = "FAILED by a crash\n";
    if (write(STDERR_FILENO, text, sizeof(text) - 1) > 0)
        raise(number);
}

/* The child has copies of the rank's sockets, so they stay open. */
static void leave_a_child(void)
{
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        alarm(90);
        await_survivors("ended");
        _exit(EXIT_SUCCESS);
    }
}

/* On a thread of its own, so that it falls anywhere in the main thread's work. */
static void *strike(void *unused)
{
    await_survivors("ready");
    test_sleep_us(20000);
    note_leave("losing");
    if (fate_is("cut"))
        CHECK_EQ(system("\"$TEST_LINK\" cut"), 0); /* NOLINT(cert-env33-c) */
    if (fate_is("kill-parent"))
        leave_a_child();
    puts("rank 0 is lost");
    note_leave("lost");
    if (fate_is("kill") || fate_is("kill-parent"))
        raise(SIGKILL);
    return unused;
}

static void be_lost(char **stances)
{
    struct side sides[MOST_RANKS];
    uint64_t rounds[MOST_RANKS] = {0};
    for (int rank = 1; rank < test_size; rank++)
        sides[rank] = face_survivor(stance_named(stances[rank - 1]), rank);

    pthread_t striker;
    CHECK_EQ(pthread_create(&striker, NULL, strike, NULL), 0);
    bool leaves = fate_is("exit") || fate_is("finalize");
    while (!leaves || !note_exists("lost", 0)) {
        for (int rank = 1; rank < test_size; rank++)
            if (stance_named(stances[rank - 1])->moment == STREAMING)
                keep_streaming(&sides[rank], &rounds[rank]);
        sched_yield();
    }
    CHECK_EQ(pthread_join(striker, NULL), 0);
    if (fate_is("exit"))
        exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    bool unseen = argc > 1 && strcmp(argv[1], "--unseen") == 0;
    CHECK(argc > 2 + unseen && argc - unseen <= MOST_RANKS);
    fate = argv[1 + unseen];
    char **stances = argv + 2 + unseen;
    int ranks = test_size = argc - 1 - unseen;
    int *hidden_rank = unseen ? hide_from_launcher() : NULL;
    static char line[BUFSIZ]; /* given none, a stream that MPI has unbuffered stays so */
    setvbuf(stdout, line, _IOLBF, sizeof line);
    /* Hydra sends this in place of cleaning up. */
    signal(SIGUSR1, SIG_IGN);

    test_begin(NULL, NULL, MPI_THREAD_FUNNELED);
    CHECK_EQ(test_size, ranks);
    if (hidden_rank)
        *hidden_rank = test_rank;
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGPIPE};
    const struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_RESETHAND};
    for (int i = 0; i < TEST_COUNT(crashes); i++)
        CHECK_EQ(sigaction(crashes[i], &action, NULL), 0);
    test_barrier();

    if (test_rank == 0)
        be_lost(stances);
    else
        survive(stance_named(stances[test_rank - 1]));
    /* Without rank 0, the MPI library's own MPI_Finalize would wait for good. */
    if (!fate_is("finalize"))
        _exit(EXIT_FAILURE);
    test_end();
    puts("finalized");
    return EXIT_SUCCESS;
}
