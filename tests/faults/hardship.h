/* SPDX-License-Identifier: BSD-3-Clause */
/* Things that the system can withhold from this process. None reaches beyond it. */
#ifndef PARTIX_TEST_HARDSHIP_H
#define PARTIX_TEST_HARDSHIP_H

#include <stdbool.h>

struct hardship {
    const char *name;
    void (*prepare)(void); /* before MPI starts; may skip the test; may be null */
    void (*impose)(void);  /* checks that it bites */
    void (*lift)(void);    /* for MPI_Finalize; may be null */
    bool stops_copies;
};

const struct hardship *hardship_named(const char *name);

#endif
