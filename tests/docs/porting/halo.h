/* SPDX-License-Identifier: BSD-3-Clause */
/* The requests that fill one field's ghosts. */
#ifndef PARTIX_TEST_DOCS_HALO_H
#define PARTIX_TEST_DOCS_HALO_H

#include "grid.h"

#ifdef __cplusplus
extern "C" {
#endif

struct halo {
    MPIX_Request requests[4];
    MPIX_Prequest prequests[4]; /* 2 and 3 are the sends */
};

void halo_create(struct halo *halo, row *field);
void halo_free(struct halo *halo);

#ifdef __cplusplus
}
#endif

#endif
