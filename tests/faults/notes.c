/* SPDX-License-Identifier: BSD-3-Clause */
#include "faults/notes.h"

#include "support/test.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *path_of(char path[PATH_MAX], const char *subject, int rank)
{
    const char *directory = getenv("TEST_NOTES");
    CHECK_MSG(directory, "TEST_NOTES is not set");
    snprintf(path, PATH_MAX, "%s/%s.%d", directory, subject, rank);
    return path;
}

void note_leave(const char *subject)
{
    char path[PATH_MAX];
    CHECK_EQ(close(creat(path_of(path, subject, test_rank), 0600)), 0);
}

bool note_exists(const char *subject, int rank)
{
    char path[PATH_MAX];
    return access(path_of(path, subject, rank), F_OK) == 0;
}

void note_await(const char *subject, int rank)
{
    while (!note_exists(subject, rank))
        test_sleep_us(2000);
}
