/* SPDX-License-Identifier: BSD-3-Clause */
/* The solver on OpenMP threads, which make the same Prequest calls as the kernels do. */
#include <string.h>

#include "common/example.h"
#include "messages.h"
#include "solver.h"

enum { TILE_ROWS = 32, TILE_PLANES = 16, PARTITION_BYTES = 16384 };

struct cpu_solver {
    struct solver base;
    int steps;
    int threads;
    struct messages messages;
    double *outgoing;
    double *incoming;
};

static void relax_tile(const struct solver *solver, const struct tile *tile, int step)
{
    if (step == 0)
        return;

    const struct geometry *g = &solver->geometry;
    const double *restrict from = solver->fields[(step - 1) % 2];
    double *restrict to = solver->fields[step % 2];
    for (int z = tile->low[Z]; z < tile->high[Z]; z++) {
        for (int y = tile->low[Y]; y < tile->high[Y]; y++) {
            ptrdiff_t end = cell_index(g, tile->high[X], y, z);
#pragma omp simd
            for (ptrdiff_t i = cell_index(g, tile->low[X], y, z); i < end; i++)
                to[i] = jacobi_at(g, from + i);
        }
    }
}

/* The barrier that ends the loop keeps all reads of ghost cells ahead of the next step's start. */
static void step_partitioned(struct cpu_solver *cpu, int step)
{
    const struct geometry *g = &cpu->base.geometry;
    struct exchange *exchange = &cpu->base.exchanges[step % 2];

    exchange_start(exchange);
#pragma omp parallel for schedule(dynamic) num_threads(cpu->threads)
    for (int index = 0; index < g->tile_count; index++) {
        struct tile tile = tile_at(g, index);
        struct share share;
        relax_tile(&cpu->base, &tile, step);
        for (int i = 0; tile_share(g, &tile, i, &share); i++)
            MPIX_Pcontribute(share.partition, share.contributors,
                             exchange->handles.send[share.face]);
        AFTER_MARKS(g, &tile, cpu->base.fields, step);
    }
    exchange_wait(exchange);
}

static void relax_tiles(const struct cpu_solver *cpu, int begin, int end, int step)
{
#pragma omp parallel for schedule(dynamic) num_threads(cpu->threads) if (begin < end)
    for (int index = begin; index < end; index++) {
        struct tile tile = tile_at(&cpu->base.geometry, index);
        relax_tile(&cpu->base, &tile, step);
    }
}

/* Packs the surface of a field, or unpacks its ghost cells. */
static void copy_faces(const struct cpu_solver *cpu, double *field, enum layer layer)
{
    const struct geometry *g = &cpu->base.geometry;

#pragma omp parallel num_threads(cpu->threads)
    for (int face = 0; face < FACES; face++) {
        int length = g->cells[line_axis(face / 2)];
        ptrdiff_t stride = g->stride[line_axis(face / 2)];
#pragma omp for nowait
        for (int line = 0; line < g->cells[stack_axis(face / 2)]; line++) {
            double *cells = field + line_index(g, face, layer, line);
            size_t packed = g->packed[face] + (size_t)line * (size_t)length;
            for (int i = 0; i < length; i++) {
                if (layer == SURFACE)
                    cpu->outgoing[packed + i] = cells[i * stride];
                else
                    cells[i * stride] = cpu->incoming[packed + i];
            }
        }
    }
}

static void step_isend(struct cpu_solver *cpu, int step)
{
    const struct geometry *g = &cpu->base.geometry;
    double *field = cpu->base.fields[step % 2];

    messages_receive(&cpu->messages, cpu->incoming);
    relax_tiles(cpu, 0, g->boundary_tile_count, step);
    copy_faces(cpu, field, SURFACE);
    messages_send(&cpu->messages, cpu->outgoing);
    relax_tiles(cpu, g->boundary_tile_count, g->tile_count, step);
    messages_wait(&cpu->messages);
    copy_faces(cpu, field, GHOSTS);
}

static void run(struct solver *solver, enum mode mode)
{
    struct cpu_solver *cpu = (struct cpu_solver *)solver;
    for (int step = 0; step <= cpu->steps; step++) {
        if (mode == MODE_ISEND)
            step_isend(cpu, step);
        else
            step_partitioned(cpu, step);
    }
}

static void load(struct solver *solver, const double *initial)
{
    size_t bytes = solver->geometry.length * sizeof(double);
    memcpy(solver->fields[0], initial, bytes);
    memset(solver->fields[1], NAN_BYTE, bytes);
}

static const double *fetch(struct solver *solver, int field)
{
    return solver->fields[field];
}

static void destroy(struct solver *solver)
{
    struct cpu_solver *cpu = (struct cpu_solver *)solver;
    free(cpu->incoming);
    free(cpu->outgoing);
    for (int i = 0; i < 2; i++) {
        exchange_destroy(&solver->exchanges[i]);
        MPIX_Free_mem(solver->fields[i]);
    }
    free(cpu);
}

struct solver *cpu_solver_create(const struct domain *domain, const struct options *options,
                                 int threads)
{
    struct cpu_solver *cpu = allocate(1, sizeof *cpu);
    struct solver *solver = &cpu->base;
    const struct geometry *g = &solver->geometry;
    const int tile[AXES] = {domain->block.cells[X], TILE_ROWS, TILE_PLANES};

    *solver = (struct solver){.load = load, .run = run, .fetch = fetch, .destroy = destroy};
    solver->geometry = solver_geometry(domain, options, tile, PARTITION_BYTES);
    for (int i = 0; i < 2; i++) {
        MPIX_Alloc_mem((MPI_Aint)(g->length * sizeof(double)), MPI_INFO_NULL, &solver->fields[i]);
        solver->exchanges[i] = exchange_create(domain, g, solver->fields[i]);
    }

    cpu->steps = options->steps;
    cpu->threads = threads;
    cpu->messages = (struct messages){.domain = domain, .geometry = g};
    cpu->outgoing = allocate(g->packed[FACES], sizeof(double));
    cpu->incoming = allocate(g->packed[FACES], sizeof(double));
    return solver;
}
