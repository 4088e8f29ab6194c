/* SPDX-License-Identifier: BSD-3-Clause */
/* Under remains.sh: checks that another user can open nothing of partix's, and dies mid-round. */
#include "support/alone.h"
#include "support/side.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DESCRIPTORS = 256, NOBODY = 65534 };

static bool is_file(int descriptor)
{
    struct stat file;
    return fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode);
}

static bool can_open(pid_t process, int descriptor)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/fd/%d", process, descriptor);
    int opened = open(path, O_RDONLY);
    CHECK(opened >= 0 || errno == EACCES);
    return opened >= 0;
}

/* The child keeps the group. It has the descriptors too, so that only the files' modes stop it. */
static void try_as_another_user(const bool of_mpi[DESCRIPTORS])
{
    int files[DESCRIPTORS], count = 0;
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        if (is_file(descriptor) && !of_mpi[descriptor])
            files[count++] = descriptor;
    CHECK(count > 0);
    /* A child closes partix's own descriptor, but not a copy. */
    int copies[DESCRIPTORS];
    for (int i = 0; i < count; i++)
        copies[i] = dup(files[i]);

    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        int open_to_all = memfd_create("control", 0);
        CHECK_EQ(setuid(NOBODY), 0);
        CHECK(can_open(getpid(), open_to_all));
        for (int i = 0; i < count; i++)
            CHECK(!can_open(getppid(), files[i]) && !can_open(getpid(), copies[i]));
        _exit(EXIT_SUCCESS);
    }
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
}

static void take_stock(const char *name)
{
    test_barrier();
    char command[64];
    snprintf(command, sizeof(command), "\"$TEST_STOCK\" --list %s", name);
    if (test_rank == 0)
        CHECK_EQ(system(command), 0); /* NOLINT(cert-env33-c) */
    test_barrier();
}

int main(void)
{
    alone_begin();
    bool of_mpi[DESCRIPTORS];
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        of_mpi[descriptor] = is_file(descriptor);
    take_stock("mpi");

    CHECK_OK(MPIX_Init());
    test_alloc_kind(1 << 20, TEST_ALLOC_MEM);
    struct side sides[] = {side_pair(4, SIDE_TINY), side_pair(4, SIDE_LARGE)};
    for (int i = 0; i < TEST_COUNT(sides); i++) {
        side_round(&sides[i], 1);
        side_start(&sides[i]);
        (sides[i].sends ? side_mark : side_await)(&sides[i], 0, 2);
    }
    try_as_another_user(of_mpi);
    take_stock("alive");
    return raise(SIGKILL);
}
