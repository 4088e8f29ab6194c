/* SPDX-License-Identifier: BSD-3-Clause */
#include "halo.h"

void halo_create(struct halo *halo, row *field)
{
    MPIX_Request *r = halo->requests;
    MPI_Info none = MPI_INFO_NULL;
    MPIX_Precv_init(field[0], STRIPS, WIDTH, MPI_DOUBLE, up, DOWNWARD, comm, none, &r[0]);
    MPIX_Precv_init(field[ROWS + 1], STRIPS, WIDTH, MPI_DOUBLE, down, UPWARD, comm, none, &r[1]);
    MPIX_Psend_init(field[1], STRIPS, WIDTH, MPI_DOUBLE, up, UPWARD, comm, none, &r[2]);
    MPIX_Psend_init(field[ROWS], STRIPS, WIDTH, MPI_DOUBLE, down, DOWNWARD, comm, none, &r[3]);
    for (int i = 0; i < 4; i++)
        MPIX_Prequest_create(r[i], &halo->prequests[i]);
}

void halo_free(struct halo *halo)
{
    for (int i = 0; i < 4; i++) {
        MPIX_Prequest_free(&halo->prequests[i]);
        MPIX_Request_free(&halo->requests[i]);
    }
}
