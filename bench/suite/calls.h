/* SPDX-License-Identifier: BSD-3-Clause */
/* The MPI calls that libpartix-mpi.so takes over, as partix has them and as the library does. */
#ifndef BENCH_CALLS_H
#define BENCH_CALLS_H

#include <mpi.h>

#include "options.h"

#define EACH_CALL(X)                                                                               \
    X(Psend_init)                                                                                  \
    X(Precv_init)                                                                                  \
    X(Start) X(Pready) X(Parrived) X(Wait) X(Test) X(Request_free) X(Alloc_mem) X(Free_mem)

/* Both sides are called through this table, so that each pays one indirect call. */
struct calls {
#define FIELD(name) __typeof__(MPI_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    EACH_CALL(FIELD)
#undef FIELD
};

void calls_load(void);
const struct calls *calls_of(enum method method);
bool calls_library_takes_device_memory(void);

#endif
