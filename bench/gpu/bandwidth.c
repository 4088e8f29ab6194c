/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One round of 64 MiB of device memory, from Start to the end of Wait, in turns with cudaMemcpy
 * over the same path: device to device on the direct route, down to pinned memory and up again on
 * any other route to oneself, and to or from pageable memory against a CPU rank, whose buffer is
 * that.
 */
#include "gpu/bench.h"

#include <string.h>

enum { BYTES = 64 << 20, WORDS = BYTES / sizeof(uint64_t), PARTITIONS = 512, SETTLING_ROUNDS = 4 };

/* Who marks, or on a receiver from a CPU rank, who waits. */
enum driver { KERNEL, ENQUEUED, HOST, DRIVERS };
enum path { DEVICE_TO_DEVICE, DOWN_AND_UP, DOWN, UP };

struct transfer {
    enum driver driver;
    enum memory memory;
    bool holds[2]; /* whether this rank sends (OUT) and receives (IN) */
    uint64_t *buffers[2];
    MPIX_Request requests[2];
    MPIX_Prequest prequests[2];
    unsigned serial;
    enum path path;
    void *host; /* the baseline's */
};

static void run_round(struct transfer *transfer)
{
    enum driver driver = bench.on_gpu ? transfer->driver : HOST;
    bool sends = transfer->holds[OUT];
    int count = sends + transfer->holds[IN];
    MPIX_Request *requests = &transfer->requests[sends ? OUT : IN];
    cudaStream_t stream = bench.streams[0];

    if (driver == ENQUEUED) {
        MPIX_Pstart_enqueue(count, requests, stream);
        if (sends)
            MPIX_Pready_enqueue(0, PARTITIONS - 1, requests[0], stream);
        MPIX_Pwait_enqueue(count, requests, stream);
        bench_synchronize(0);
        return;
    }
    MPI_Status statuses[2];
    MPIX_Startall(count, requests);
    if (driver == KERNEL)
        launch_partitions(transfer->prequests[sends ? OUT : IN], sends, PARTITIONS, stream);
    else if (sends)
        MPIX_Pready_range(0, PARTITIONS - 1, requests[0]);
    MPIX_Waitall(count, requests, statuses);
    if (driver == KERNEL)
        bench_synchronize(0);
}

static void run_verified_round(struct transfer *transfer)
{
    unsigned serial = ++transfer->serial;
    if (transfer->holds[OUT] && bench.on_gpu) {
        launch_write(transfer->buffers[OUT], WORDS, serial, bench.streams[0]);
        bench_synchronize(0);
    } else if (transfer->holds[OUT]) {
        message_write_cpu(transfer->buffers[OUT], WORDS, serial);
    }
    run_round(transfer);
    if (transfer->holds[IN] && bench.on_gpu) {
        launch_check(transfer->buffers[IN], WORDS, serial, bench.verdict, bench.streams[0]);
        bench_synchronize(0);
    } else if (transfer->holds[IN]) {
        message_check_cpu(transfer->buffers[IN], WORDS, serial);
    }
}

static double time_partix(void *context)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = bench_now();
    run_round(context);
    MPI_Barrier(MPI_COMM_WORLD);
    return bench_now() - start;
}

static double time_copy(void *context)
{
    const struct transfer *transfer = context;
    if (!bench.on_gpu)
        return 1;
    enum path path = transfer->path;
    cudaStream_t stream = bench.streams[0];
    double start = bench_now();
    if (path == DEVICE_TO_DEVICE)
        CUDA(cudaMemcpyAsync(transfer->buffers[IN], transfer->buffers[OUT], BYTES,
                             cudaMemcpyDeviceToDevice, stream));
    if (path == DOWN || path == DOWN_AND_UP)
        CUDA(cudaMemcpyAsync(transfer->host, transfer->buffers[OUT], BYTES, cudaMemcpyDeviceToHost,
                             stream));
    if (path == UP || path == DOWN_AND_UP)
        CUDA(cudaMemcpyAsync(transfer->buffers[IN], transfer->host, BYTES, cudaMemcpyHostToDevice,
                             stream));
    bench_synchronize(0);
    return bench_now() - start;
}

static void create(struct transfer *transfer, bool with_prequests)
{
    for (int way = OUT; way <= IN; way++) {
        if (!transfer->holds[way])
            continue;
        void *buffer = transfer->buffers[way] = bench_allocate(transfer->memory, BYTES);
        if (way == OUT)
            MPIX_Psend_init(buffer, PARTITIONS, WORDS / PARTITIONS, MPI_UINT64_T, bench.peer, 0,
                            MPI_COMM_WORLD, MPI_INFO_NULL, &transfer->requests[OUT]);
        else
            MPIX_Precv_init(buffer, PARTITIONS, WORDS / PARTITIONS, MPI_UINT64_T, bench.peer, 0,
                            MPI_COMM_WORLD, MPI_INFO_NULL, &transfer->requests[IN]);
        if (bench.on_gpu && with_prequests)
            MPIX_Prequest_create(transfer->requests[way], &transfer->prequests[way]);
    }
}

static void destroy(struct transfer *transfer)
{
    for (int way = OUT; way <= IN; way++) {
        if (transfer->holds[way]) {
            MPIX_Request_free(&transfer->requests[way]);
            bench_release(transfer->memory, transfer->buffers[way]);
        }
    }
}

static double rate(double seconds)
{
    return BYTES / seconds / 1e9;
}

struct host_buffers {
    void *pinned, *pageable;
};

static void measure(const char *label, enum memory cpu_memory, bool gpu_sends, bool with_prequests,
                    struct host_buffers host)
{
    static const char *const driver_names[DRIVERS] = {"kernel", "enqueued", "host"};
    static const char *const path_names[] = {"on the device", "down and up", "pageable",
                                             "pageable"};
    bool sends = bench.alone || gpu_sends == bench.on_gpu;
    struct transfer transfer = {.driver = with_prequests ? KERNEL : HOST,
                                .memory = bench.on_gpu ? MEMORY_DEVICE : cpu_memory,
                                .holds = {sends, bench.alone || !sends},
                                .host = bench.alone ? host.pinned : host.pageable};
    create(&transfer, with_prequests);
    for (int round = 0; round < SETTLING_ROUNDS; round++)
        run_round(&transfer);
    const char *route = partix_request_route(transfer.requests[sends ? OUT : IN]);
    if (bench.alone)
        transfer.path = strcmp(route, "gpu-direct") == 0 ? DEVICE_TO_DEVICE : DOWN_AND_UP;
    else
        transfer.path = gpu_sends ? DOWN : UP;
    time_copy(&transfer);

    bool met = true;
    double baseline = 0;
    bench_print("64 MiB %s (%s), GB/s:", label, route);
    for (; transfer.driver < DRIVERS; transfer.driver++) {
        run_verified_round(&transfer);
        struct bench_comparison result =
            bench_compare((struct bench_task){time_partix, &transfer},
                          (struct bench_task){time_copy, &transfer}, bench.alone ? 15 : 5);
        bench_print("  %s %.1f (%.0f%%)", driver_names[transfer.driver], rate(result.subject),
                    100 * result.speedup);
        met = met && result.speedup >= 0.9;
        baseline = result.baseline;
    }
    bench_print("  cudaMemcpy %s %.1f", path_names[transfer.path], rate(baseline));
    if (!bench.alone) {
        transfer.host = host.pinned;
        time_copy(&transfer);
        bench_print(", pinned %.1f", rate(time_copy(&transfer)));
    }
    bench_print("  [%s]\n", bench_verdict(met));
    destroy(&transfer);
}

void measure_bandwidth(void)
{
    struct host_buffers host = {0};
    if (bench.on_gpu)
        host = (struct host_buffers){bench_allocate(MEMORY_PINNED, BYTES),
                                     bench_allocate(MEMORY_MALLOC, BYTES)};
    if (bench.alone) {
        measure("to self", MEMORY_MALLOC, true, true, host);
        measure("to self, no Prequest", MEMORY_MALLOC, true, false, host);
    } else {
        measure("to malloc", MEMORY_MALLOC, true, true, host);
        measure("from malloc", MEMORY_MALLOC, false, true, host);
        measure("to Alloc_mem", MEMORY_MPIX, true, true, host);
        measure("from Alloc_mem", MEMORY_MPIX, false, true, host);
    }
    if (bench.on_gpu) {
        bench_release(MEMORY_PINNED, host.pinned);
        bench_release(MEMORY_MALLOC, host.pageable);
    }
}
