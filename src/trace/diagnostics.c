/* SPDX-License-Identifier: BSD-3-Clause */
#include "trace/diagnostics.h"

#include "base/collective.h"
#include "base/settings.h"
#include "base/util.h"
#include "trace/nvtx.h"
#include "trace/trace.h"
#include "trace/track.h"

#define NONE INT64_MAX

void diagnostics_open(MPI_Comm world, char *cause, size_t size)
{
    int rank;
    PMPI_Comm_rank(world, &rank);
    enum { PERIOD, WRITER, SHOWS };
    int64_t least[] = {[PERIOD] = settings.watchdog_ns ? (int64_t)settings.watchdog_ns : NONE,
                       [WRITER] = settings.trace ? rank : NONE,
                       [SHOWS] = settings.show_routes ? rank : NONE};
    collective_min(least, LENGTH(least), world);
    settings.watchdog_ns = least[PERIOD] == NONE ? 0 : (uint64_t)least[PERIOD];
    settings.show_routes = least[SHOWS] != NONE;
    if (least[WRITER] != NONE)
        trace_open(world, (int)least[WRITER], settings.trace, cause, size);
    nvtx_open();
}

bool diagnostics_needs_guards(void)
{
    return settings.watchdog_ns || track_wanted();
}
