/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes the ring of events in Chrome's JSON trace event format, which Perfetto reads. */
#ifndef PARTIX_TRACE_CHROME_H
#define PARTIX_TRACE_CHROME_H

#include "trace/clocks.h"

#include <stdbool.h>
#include <stddef.h>

enum { CHROME_CHUNK = 64 * 1024 };

/* A file is the head, each rank's part, and the tail. */
#define CHROME_HEAD "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
#define CHROME_TAIL "\n]}\n"

struct chrome_part {
    int rank;
    bool first; /* whether this part is the first in the file */
    const char *host;
    int64_t first_thread; /* the first thread id for this rank's requests; ranks share none */
    const struct clocks *clocks;

    /* Called with the text, in chunks of 1 to CHROME_CHUNK bytes. */
    void (*write)(const char *text, size_t size);
};

void chrome_write(const struct chrome_part *part);

#endif
