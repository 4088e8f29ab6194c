/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writes the trace of a job that ends without MPI_Finalize. A launcher ends ranks with SIGKILL, so
 * no code in the rank can do that. Each traced rank therefore has a sleeping process beside it that
 * shares its ring, and adds the rank's part to the trace file if the rank dies.
 */
#ifndef PARTIX_TRACE_POSTMORTEM_H
#define PARTIX_TRACE_POSTMORTEM_H

#include "trace/chrome.h"

#include <limits.h>
#include <sys/types.h>

/* Identifies the trace file. A rank on whose host `path` is missing, or has another inode, writes
 * no post-mortem trace. */
struct trace_file {
    char path[PATH_MAX];
    ino_t inode;
};

/* Starts the post-mortem process, which copies the arguments. Returns 0 or an errno value. */
int postmortem_start(const struct trace_file *file, const struct chrome_part *part);

/* Ends the post-mortem process, if there is one, without letting it write. */
void postmortem_stop(void);

#endif
