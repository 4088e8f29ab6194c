/* SPDX-License-Identifier: BSD-3-Clause */
/* Both ranks fork in the middle of a round. Whatever the child does, the round must not suffer. */
#include "support/side.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PARTITIONS = 4 };

static struct side side;
static void (*disturb)(void);
static int seed;

static void in_child(void (*run)(void))
{
    CHECK_EQ(fflush(NULL), 0);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        run();
        exit(EXIT_SUCCESS);
    }
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
}

static void disturb_rounds_with(size_t partition_size, bool with_prequest)
{
    side = side_pair(PARTITIONS, partition_size);
    MPIX_Prequest prequest;
    if (with_prequest)
        CHECK_OK(MPIX_Prequest_create(native_request(side.request), &prequest));
    side_round(&side, ++seed);

    side_start(&side);
    (side.sends ? side_mark : side_await)(&side, 0, ++seed);
    disturb();
    for (int partition = 1; side.sends && partition < PARTITIONS; partition++)
        side_mark(&side, partition, seed);
    side_finish(&side, seed);

    side_round(&side, ++seed);
    side_close(&side);
}

static void disturb_rounds(void (*disturbance)(void))
{
    disturb = disturbance;
    disturb_rounds_with(SIDE_MEDIUM, true);
    disturb_rounds_with(SIDE_LARGE, false);
}

static void read_the_buffer(void)
{
    side_verify(&side, 0, seed);
}

static void fork_and_exit(void)
{
    in_child(read_the_buffer);
}

static void a_child_reads_and_exits(void)
{
    disturb_rounds(fork_and_exit);
}

/* As the destructors of a program's global objects would. */
static void scribble_and_free(void)
{
    memset(side.buffer, 0, side.size);
    test_free(side.buffer);
    memset(test_alloc(side.size), 0, side.size);
}

static void fork_and_scribble(void)
{
    in_child(scribble_and_free);
}

static void a_child_scribbles_and_frees(void)
{
    disturb_rounds(fork_and_scribble);
}

#define HOLDS_NO_SEGMENT "! ls -l /proc/$$/fd | grep memfd:partix"

static void become_a_shell(void)
{
    execl("/bin/sh", "sh", "-c", HOLDS_NO_SEGMENT, (char *)NULL);
    FAIL("cannot run the shell");
}

static void run_programs(void)
{
    in_child(become_a_shell);
    CHECK_EQ(system(HOLDS_NO_SEGMENT), 0); /* NOLINT(cert-env33-c) */
}

static void a_child_runs_another_program(void)
{
    disturb_rounds(run_programs);
}

static void free_the_request(void)
{
    side_close(&side);
}

static void a_child_frees_an_inactive_request(void)
{
    side = side_pair(PARTITIONS, SIDE_MEDIUM);
    side_round(&side, 1);
    in_child(free_the_request);
    side_settle();
    side_round(&side, 2);
    side_close(&side);
}

/* The child waits for the end of a pipe that the parent holds until it exits. */
static void leave_a_child(void)
{
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    CHECK_EQ(fflush(NULL), 0);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child > 0)
        return;
    char byte;
    CHECK_EQ(close(ends[1]), 0);
    CHECK_EQ(read(ends[0], &byte, 1), 0);
    _exit(EXIT_SUCCESS);
}

static void a_child_outlives_its_parent(void)
{
    disturb_rounds(leave_a_child);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(a_child_reads_and_exits),      TEST_CASE(a_child_scribbles_and_frees),
        TEST_CASE(a_child_runs_another_program), TEST_CASE(a_child_frees_an_inactive_request),
        TEST_CASE(a_child_outlives_its_parent),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
