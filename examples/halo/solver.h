/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the CPU solver and the GPU solver have in common.
 *
 * Step s computes field s % 2 from the other one, and exchanges the halos of what it computed.
 * Step 0 only exchanges those of field 0.
 */
#ifndef HALO_SOLVER_H
#define HALO_SOLVER_H

#include "exchange.h"
#include "options.h"

struct solver {
    struct geometry geometry;
    double *fields[2];
    struct exchange exchanges[2];

    /* Copies field 0 from host memory, and fills field 1 with NaN. */
    void (*load)(struct solver *solver, const double *initial);
    /* Collective. Runs steps 0 to options.steps, and returns when they have finished. */
    void (*run)(struct solver *solver, enum mode mode);
    /* A field in host memory, good until the next call on the solver. */
    const double *(*fetch)(struct solver *solver, int field);
    void (*destroy)(struct solver *solver);
};

/* A double whose bytes all have this value is a NaN. */
enum { NAN_BYTE = 0xff };

/* The tile and the partition size that the options name, or else the solver's own. */
static inline struct geometry solver_geometry(const struct domain *domain,
                                              const struct options *options, const int tile[AXES],
                                              int partition_bytes)
{
    return geometry_create(
        domain->block.cells, options->tile[X] == AUTOMATIC ? tile : options->tile,
        options->partition_bytes == AUTOMATIC ? partition_bytes : options->partition_bytes);
}

struct solver *cpu_solver_create(const struct domain *domain, const struct options *options,
                                 int threads);

/* On the current device. Exists only where PARTIX_CUDA_SUPPORT is set. */
struct solver *gpu_solver_create(const struct domain *domain, const struct options *options);

#endif
