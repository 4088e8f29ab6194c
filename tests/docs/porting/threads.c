/* SPDX-License-Identifier: BSD-3-Clause */
#include "halo.h"

static void step(row *to, row *from, struct halo *halo) /* the halo of `to` */
{
    MPIX_Startall(4, halo->requests);
#pragma omp parallel for
    for (int strip = 0; strip < STRIPS; strip++) {
        relax_strip_boundary(to, from, strip);
        MPIX_Pready(strip, halo->prequests[2]);
        MPIX_Pready(strip, halo->prequests[3]);
        relax_strip_interior(to, from, strip);
    }
    MPIX_Waitall(4, halo->requests, MPI_STATUSES_IGNORE);
}

void solve(row *fields[2])
{
    struct halo halos[2];
    halo_create(&halos[0], fields[0]);
    halo_create(&halos[1], fields[1]);
    for (int i = 1; i <= STEPS; i++)
        step(fields[i % 2], fields[1 - i % 2], &halos[i % 2]);
    halo_free(&halos[0]);
    halo_free(&halos[1]);
}
