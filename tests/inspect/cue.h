/* SPDX-License-Identifier: BSD-3-Clause */
/* How a program learns that reports.py has seen enough. */
#ifndef PARTIX_TEST_CUE_H
#define PARTIX_TEST_CUE_H

#include "support/test.h"

#include <stdlib.h>
#include <unistd.h>

/* Sleeps a little, and looks for the file that reports.py makes. */
static inline bool cue_given(void)
{
    const char *path = getenv("TEST_CUE");
    if (!path)
        FAIL("run this through reports.py");
    test_sleep_us(50000);
    return access(path, F_OK) == 0;
}

static inline void cue_await(void)
{
    while (!cue_given())
        continue;
}

#endif
