/* SPDX-License-Identifier: BSD-3-Clause */
#include "exchange.h"

/* One line of a face, with the extent that leads to the next line. */
static MPI_Datatype create_line_type(const struct geometry *g, int axis)
{
    MPI_Datatype cells;
    MPI_Datatype line;
    int along = line_axis(axis);
    MPI_Aint extent = g->stride[stack_axis(axis)] * (MPI_Aint)sizeof(double);

    MPI_Type_vector(g->cells[along], 1, (int)g->stride[along], MPI_DOUBLE, &cells);
    MPI_Type_create_resized(cells, 0, extent, &line);
    MPI_Type_free(&cells);
    MPI_Type_commit(&line);
    return line;
}

struct exchange exchange_create(const struct domain *domain, const struct geometry *g,
                                double *field)
{
    struct exchange exchange = {.prepared = false};

    for (int face = 0; face < FACES; face++) {
        int axis = face / 2;
        MPI_Datatype line = create_line_type(g, axis);
        MPIX_Request *receive = &exchange.requests[face];
        MPIX_Request *send = &exchange.requests[FACES + face];

        /* The tag is the sender's face: both neighbours on an axis may be the same rank. */
        MPIX_Precv_init(field + line_index(g, face, GHOSTS, 0), g->partitions[axis], g->lines[axis],
                        line, domain->neighbour[face], opposite_face(face), domain->comm,
                        MPI_INFO_NULL, receive);
        MPIX_Psend_init(field + line_index(g, face, SURFACE, 0), g->partitions[axis],
                        g->lines[axis], line, domain->neighbour[face], face, domain->comm,
                        MPI_INFO_NULL, send);
        MPIX_Prequest_create(*receive, &exchange.handles.receive[face]);
        MPIX_Prequest_create(*send, &exchange.handles.send[face]);
        MPI_Type_free(&line);
    }
    return exchange;
}

void exchange_destroy(struct exchange *exchange)
{
    for (int face = 0; face < FACES; face++) {
        MPIX_Prequest_free(&exchange->handles.send[face]);
        MPIX_Prequest_free(&exchange->handles.receive[face]);
    }
    for (int i = 0; i < EXCHANGE_REQUESTS; i++)
        MPIX_Request_free(&exchange->requests[i]);
}

void exchange_start(struct exchange *exchange)
{
    MPIX_Startall(EXCHANGE_REQUESTS, exchange->requests);
    /* Gives pairs in device memory their final route before the first mark. */
    if (!exchange->prepared)
        MPIX_Pbuf_prepareall(EXCHANGE_REQUESTS, exchange->requests);
    exchange->prepared = true;
}

void exchange_wait(struct exchange *exchange)
{
    MPIX_Waitall(EXCHANGE_REQUESTS, exchange->requests, MPI_STATUSES_IGNORE);
}

const char *exchange_route(const struct exchange *exchange)
{
    return partix_request_route(exchange->requests[EXCHANGE_REQUESTS - 1]);
}
