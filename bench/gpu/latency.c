/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Kernel-to-kernel ping-pong, in microseconds one way. Every message is written and checked by the
 * kernels, within the time.
 *
 *   persistent  trips back to back by the host's clock, Pnext_round included
 *   trip        the way there and back alone, by the kernel's clock
 *   launched    Start, a kernel launch and Wait on the host for each trip
 *
 * The targets are half the baseline's time, 2 us for a trip of 8 B to oneself, and no more than the
 * baseline's time when launched.
 *
 * The baseline for all is kernel, stream synchronise, MPI send, kernel at its best: kernels work in
 * pinned memory with no copy call, and one kernel both checks a message and writes the next.
 */
#include "gpu/bench.h"

enum { TRIPS = 200, REPETITIONS = 7, SETTLING_TRIPS = 5 };
enum style { PERSISTENT, TRIP, LAUNCHED, STYLES };

/* This rank's players: both, the first, or (on the CPU) the second. */
struct table {
    enum memory memory;
    enum style style;
    int count;
    struct player players[2];
    MPIX_Request requests[4];
    unsigned next_trip;
    struct player relay; /* the baseline's */
    unsigned next_relayed_trip;
};

static struct player make_player(enum memory memory, unsigned words, bool answers)
{
    struct player player = {.words = words, .answers = answers, .verdict = bench.verdict};
    for (int way = OUT; way <= IN; way++)
        player.buffers[way] =
            bench_allocate(bench.on_gpu ? memory : MEMORY_MALLOC, words * sizeof(uint64_t));
    return player;
}

static void free_player(enum memory memory, const struct player *player)
{
    for (int way = OUT; way <= IN; way++)
        bench_release(bench.on_gpu ? memory : MEMORY_MALLOC, player->buffers[way]);
}

static struct table make_table(enum memory memory, unsigned words)
{
    struct table table = {.memory = memory,
                          .count = bench.alone ? 2 : 1,
                          .next_trip = 1,
                          .relay = make_player(MEMORY_PINNED, words, !bench.on_gpu),
                          .next_relayed_trip = 1};
    for (int i = 0; i < table.count; i++) {
        struct player *player = &table.players[i];
        MPIX_Request *requests = &table.requests[2 * i];
        *player = make_player(memory, words, i == 1 || !bench.on_gpu);
        MPIX_Psend_init(player->buffers[OUT], 1, words, MPI_UINT64_T, bench.peer, player->answers,
                        MPI_COMM_WORLD, MPI_INFO_NULL, &requests[OUT]);
        MPIX_Precv_init(player->buffers[IN], 1, words, MPI_UINT64_T, bench.peer, !player->answers,
                        MPI_COMM_WORLD, MPI_INFO_NULL, &requests[IN]);
        for (int way = OUT; way <= IN && bench.on_gpu; way++)
            MPIX_Prequest_create(requests[way], &player->prequests[way]);
    }
    return table;
}

static void free_table(struct table *table)
{
    for (int i = 0; i < 2 * table->count; i++)
        MPIX_Request_free(&table->requests[i]);
    for (int i = 0; i < table->count; i++)
        free_player(table->memory, &table->players[i]);
    free_player(MEMORY_PINNED, &table->relay);
}

static void answer(const struct player *player, unsigned trip)
{
    message_check_cpu(player->buffers[IN], player->words, message_serial(trip, false));
    message_write_cpu(player->buffers[OUT], player->words, message_serial(trip, true));
}

/* One launch of each player's kernel, or the CPU's part in the same trips. */
static void play(struct table *table, unsigned trips)
{
    if (bench.on_gpu) {
        MPI_Status statuses[4];
        MPIX_Startall(2 * table->count, table->requests);
        for (int i = table->count - 1; i >= 0; i--)
            (table->style == TRIP ? launch_timed_trips : launch_rally)(
                &table->players[i], table->next_trip, trips, bench.streams[i]);
        for (int i = table->count - 1; i >= 0; i--)
            bench_synchronize(i);
        MPIX_Waitall(2 * table->count, table->requests, statuses);
    } else {
        for (unsigned i = 0; i < trips; i++) {
            MPIX_Startall(2, table->requests);
            MPIX_Wait(&table->requests[IN], MPI_STATUS_IGNORE);
            answer(&table->players[0], table->next_trip + i);
            MPIX_Pready(0, table->requests[OUT]);
            MPIX_Wait(&table->requests[OUT], MPI_STATUS_IGNORE);
        }
    }
    table->next_trip += trips;
}

static double time_partix(void *context)
{
    struct table *table = context;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = bench_now();
    if (table->style == LAUNCHED)
        for (int i = 0; i < TRIPS; i++)
            play(table, 1);
    else
        play(table, TRIPS);
    if (table->style == TRIP && bench.on_gpu)
        return bench.verdict->trip_ns / 2000;
    return 1e6 * (bench_now() - start) / (2 * TRIPS);
}

static void relay_from_kernel(const struct player *relay, unsigned serial)
{
    int words = (int)relay->words;
    launch_relay(relay, serial > message_serial(1, false), serial, bench.streams[0]);
    bench_synchronize(0);
    MPI_Sendrecv(relay->buffers[OUT], words, MPI_UINT64_T, bench.peer, 0, relay->buffers[IN], words,
                 MPI_UINT64_T, bench.peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static double time_baseline(void *context)
{
    struct table *table = context;
    const struct player *relay = &table->relay;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = bench_now();
    for (int i = 0; i < TRIPS; i++) {
        unsigned trip = table->next_relayed_trip++;
        if (bench.on_gpu) {
            relay_from_kernel(relay, message_serial(trip, false));
            if (bench.alone)
                relay_from_kernel(relay, message_serial(trip, true));
        } else {
            MPI_Recv(relay->buffers[IN], (int)relay->words, MPI_UINT64_T, bench.peer, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            answer(relay, trip);
            MPI_Send(relay->buffers[OUT], (int)relay->words, MPI_UINT64_T, bench.peer, 0,
                     MPI_COMM_WORLD);
        }
    }
    return 1e6 * (bench_now() - start) / (2 * TRIPS);
}

static bool meets_target(enum style style, int bytes, struct bench_comparison result)
{
    if (style == LAUNCHED)
        return result.speedup >= 1;
    return result.speedup >= 2 &&
           (style != TRIP || !bench.alone || bytes > 8 || result.subject <= 2);
}

static void measure(enum memory memory)
{
    static const char *const style_names[STYLES] = {"persistent", "trip", "launched"};
    struct bench_comparison results[STYLES][MESSAGE_SIZES];
    const char *route = NULL;

    for (int size = 0; size < MESSAGE_SIZES; size++) {
        struct table table = make_table(memory, message_bytes[size] / sizeof(uint64_t));
        for (int i = 0; i < SETTLING_TRIPS; i++)
            play(&table, 1);
        time_baseline(&table);
        route = partix_request_route(table.requests[OUT]);
        for (table.style = 0; table.style < STYLES; table.style++) {
            struct bench_comparison result =
                bench_compare((struct bench_task){time_partix, &table},
                              (struct bench_task){time_baseline, &table}, REPETITIONS);
            bench_print("# %s, %s, %d B, %s: %.2f us, baseline %.2f us\n", memory_names[memory],
                        route, message_bytes[size], style_names[table.style], result.subject,
                        result.baseline);
            results[table.style][size] = result;
        }
        free_table(&table);
    }

    for (enum style style = 0; style < STYLES; style++) {
        bool met = true;
        bench_print("%s (%s) %s, us/baseline:", memory_names[memory], route, style_names[style]);
        for (int size = 0; size < MESSAGE_SIZES; size++) {
            struct bench_comparison result = results[style][size];
            bench_print("  %d B %.2f/%.1f", message_bytes[size], result.subject, result.baseline);
            met = met && meets_target(style, message_bytes[size], result);
        }
        bench_print("  [%s]\n", bench_verdict(met));
    }
}

void measure_device_latency(void)
{
    measure(MEMORY_DEVICE);
}

void measure_pinned_latency(void)
{
    measure(MEMORY_PINNED);
}
