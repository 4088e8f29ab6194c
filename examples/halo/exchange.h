/* SPDX-License-Identifier: BSD-3-Clause */
/* The partitioned requests that carry the faces of one field into the neighbours' ghost cells. */
#ifndef HALO_EXCHANGE_H
#define HALO_EXCHANGE_H

#include <partix.h>

#include "domain.h"

enum { EXCHANGE_REQUESTS = 2 * FACES };

struct face_handles {
    MPIX_Prequest receive[FACES];
    MPIX_Prequest send[FACES];
};

struct exchange {
    MPIX_Request requests[EXCHANGE_REQUESTS]; /* the receives first, so that they start first */
    struct face_handles handles;
    bool prepared;
};

/* The field may be in host or device memory. All ranks create their exchanges in one order. */
struct exchange exchange_create(const struct domain *domain, const struct geometry *g,
                                double *field);
void exchange_destroy(struct exchange *exchange);

void exchange_start(struct exchange *exchange);
void exchange_wait(struct exchange *exchange);

/* The route of the face at the high end of Z, the first axis to be split among ranks. */
const char *exchange_route(const struct exchange *exchange);

#endif
