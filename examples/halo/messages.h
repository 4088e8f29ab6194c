/* SPDX-License-Identifier: BSD-3-Clause */
/* The baseline's halo exchange: packed faces through MPI_Isend and MPI_Irecv. */
#ifndef HALO_MESSAGES_H
#define HALO_MESSAGES_H

#include "domain.h"

struct messages {
    const struct domain *domain;
    const struct geometry *geometry;
    MPI_Request requests[2 * FACES];
};

/* A step calls these three in order. The buffers are host memory that holds all six faces. */
void messages_receive(struct messages *messages, double *incoming);
void messages_send(struct messages *messages, const double *outgoing);
void messages_wait(struct messages *messages);

#endif
