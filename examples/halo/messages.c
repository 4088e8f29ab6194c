/* SPDX-License-Identifier: BSD-3-Clause */
#include "messages.h"

static int face_cells(const struct geometry *g, int face)
{
    return (int)(g->packed[face + 1] - g->packed[face]);
}

void messages_receive(struct messages *messages, double *incoming)
{
    const struct geometry *g = messages->geometry;
    for (int face = 0; face < FACES; face++)
        MPI_Irecv(incoming + g->packed[face], face_cells(g, face), MPI_DOUBLE,
                  messages->domain->neighbour[face], opposite_face(face), messages->domain->comm,
                  &messages->requests[face]);
}

void messages_send(struct messages *messages, const double *outgoing)
{
    const struct geometry *g = messages->geometry;
    for (int face = 0; face < FACES; face++)
        MPI_Isend(outgoing + g->packed[face], face_cells(g, face), MPI_DOUBLE,
                  messages->domain->neighbour[face], face, messages->domain->comm,
                  &messages->requests[FACES + face]);
}

void messages_wait(struct messages *messages)
{
    MPI_Status statuses[2 * FACES];
    MPI_Waitall(2 * FACES, messages->requests, statuses);
}
