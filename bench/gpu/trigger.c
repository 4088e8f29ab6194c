/* SPDX-License-Identifier: BSD-3-Clause */
/* The trigger alone: from a kernel's Pready on an empty message to its Parrived, through the
 * progress thread and, on two ranks, the CPU rank's answer. The baseline is a kernel's store to
 * pinned memory that a spinning CPU thread answers. */
#include "gpu/bench.h"

enum { TRIPS = 300, REPETITIONS = 9 };

struct triggers {
    MPIX_Request requests[2];
    struct player player;
    volatile struct bare_flags *flags;
    bool fenced;
};

static double time_partix(void *context)
{
    struct triggers *triggers = context;
    MPI_Barrier(MPI_COMM_WORLD);
    if (!bench.on_gpu) {
        for (int trip = 0; trip < TRIPS; trip++) {
            MPIX_Startall(2, triggers->requests);
            MPIX_Wait(&triggers->requests[IN], MPI_STATUS_IGNORE);
            MPIX_Pready(0, triggers->requests[OUT]);
            MPIX_Wait(&triggers->requests[OUT], MPI_STATUS_IGNORE);
        }
        return 1;
    }
    MPI_Status statuses[2];
    MPIX_Startall(2, triggers->requests);
    launch_timed_triggers(&triggers->player, TRIPS, bench.streams[0]);
    bench_synchronize(0);
    MPIX_Waitall(2, triggers->requests, statuses);
    return bench.verdict->trip_ns / 1000;
}

static double time_bare(void *context)
{
    struct triggers *triggers = context;
    if (!bench.on_gpu)
        return 1;
    triggers->flags->asked = triggers->flags->answered = 0;
    launch_timed_flags(triggers->flags, triggers->fenced, TRIPS, bench.verdict, bench.streams[0]);
    for (unsigned trip = 1; trip <= TRIPS; trip++) {
        while (triggers->flags->asked != trip)
            continue;
        triggers->flags->answered = trip;
    }
    bench_synchronize(0);
    return bench.verdict->trip_ns / 1000;
}

void measure_trigger(void)
{
    struct triggers triggers = {.player.verdict = bench.verdict};
    MPIX_Psend_init(NULL, 1, 0, MPI_BYTE, bench.peer, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                    &triggers.requests[OUT]);
    MPIX_Precv_init(NULL, 1, 0, MPI_BYTE, bench.peer, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                    &triggers.requests[IN]);
    if (bench.on_gpu) {
        triggers.flags = bench_allocate(MEMORY_PINNED, sizeof(struct bare_flags));
        for (int way = OUT; way <= IN; way++)
            MPIX_Prequest_create(triggers.requests[way], &triggers.player.prequests[way]);
    }

    struct bench_task partix = {time_partix, &triggers}, bare = {time_bare, &triggers};
    time_partix(&triggers);
    time_bare(&triggers);
    struct bench_comparison plain = bench_compare(partix, bare, REPETITIONS);
    triggers.fenced = true;
    struct bench_comparison fenced = bench_compare(partix, bare, REPETITIONS);
    double excess = plain.subject - plain.baseline;
    bench_print("trigger round trip: %.2f us, bare flag %.2f (%+.2f), bare flag behind a release "
                "fence %.2f (%+.2f)  [%s]\n",
                plain.subject, plain.baseline, excess, fenced.baseline,
                fenced.subject - fenced.baseline, bench_verdict(excess <= 1));

    for (int way = OUT; way <= IN; way++)
        MPIX_Request_free(&triggers.requests[way]);
    if (bench.on_gpu)
        bench_release(MEMORY_PINNED, (void *)triggers.flags);
}
