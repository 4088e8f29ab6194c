/* SPDX-License-Identifier: BSD-3-Clause */
/* The stages on OpenMP threads, which make the same Prequest calls as the kernel does. */
#include <string.h>

#include "backend.h"
#include "common/example.h"

struct cpu_backend {
    struct backend base;
    int threads;
};

static scan_value sum_of(const scan_value *values, size_t count)
{
    scan_value sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static void sum_tile(const struct work *work, struct task task)
{
    scan_value sum = sum_of(work->input + task.offset, task.length);
    work->tile_sums[task.tile] = sum;
#pragma omp atomic
    work->totals[task.row] += sum;
}

static void scan_tile(const struct work *work, struct task task)
{
    const scan_value *input = work->input + task.offset;
    scan_value *output = work->output + task.offset;
    scan_value sum = work->carries[task.row] +
                     sum_of(work->tile_sums + task.row_first, (size_t)(task.tile - task.row_first));
    for (size_t i = 0; i < task.length; i++) {
        sum += input[i];
        output[i] = sum;
    }
}

static void relay(const struct work *work, int group)
{
    struct range rows = rows_of(&work->plan, group);
    MPIX_Parrived_wait(work->receive, group);
    for (int row = rows.first; row < rows.first + rows.count; row++)
        work->outgoing[row] = work->carries[row] + work->totals[row];
    MPIX_Pready(group, work->send);
}

/* The main thread relays, since it alone may call MPI, and then joins the others at the tiles.
 * It uses the partitioned requests if `comm` is null. */
static void run_stages(struct backend *backend, const struct work *work, MPI_Comm comm)
{
    const struct plan *plan = &work->plan;
    memset(work->totals, 0, (size_t)plan->rows * sizeof(scan_value));

#pragma omp parallel num_threads(((struct cpu_backend *)backend)->threads)
    for (int stage = 0; stage < stage_count(plan); stage++) {
        int group = stage - RELAY_LAG;
#pragma omp master
        if (is_group(plan, group)) {
            if (comm == MPI_COMM_NULL)
                relay(work, group);
            else
                exscan_rows(rows_of(plan, group), work->totals, work->carries, comm);
        }
#pragma omp for schedule(dynamic)
        for (int index = 0; index < task_count(plan, stage); index++) {
            struct task task = task_at(plan, stage, index);
            if (task.scans)
                scan_tile(work, task);
            else
                sum_tile(work, task);
        }
    }
}

static void run_partitioned(struct backend *backend, const struct work *work)
{
    run_stages(backend, work, MPI_COMM_NULL);
}

static scan_value *allocate_values(size_t count)
{
    return allocate(count, sizeof(scan_value));
}

static void release_values(scan_value *values)
{
    free(values);
}

static void copy_values(scan_value *to, const scan_value *from, size_t count)
{
    memcpy(to, from, count * sizeof(scan_value));
}

static void destroy(struct backend *backend)
{
    free(backend);
}

struct backend *cpu_backend_create(int threads)
{
    struct cpu_backend *cpu = allocate(1, sizeof *cpu);
    cpu->base = (struct backend){.memory = {allocate_values, release_values, copy_values},
                                 .run_partitioned = run_partitioned,
                                 .run_exscan = run_stages,
                                 .destroy = destroy};
    cpu->threads = threads;
    return &cpu->base;
}
