/* SPDX-License-Identifier: BSD-3-Clause */
/* A sender that runs as far ahead as it can, of a receiver that does not start. */
#include "scale/scale.h"

#include <stdlib.h>
#include <string.h>

enum { AHEAD_MOST = 33, REQUEST_MOST = 2 * KIB };

/* The budget for a peer, and room for packets and for UCX's buffers. */
enum { STAGING_MOST = (32 + 12) * MIB };

struct stream {
    struct side side;
    int rounds; /* that the sender has started */
};

static void send_round(struct stream *stream)
{
    side_start(&stream->side);
    /* No two of these in a row make one range. */
    for (int first = 0; first < 2; first++)
        for (int i = first; i < stream->side.partitions; i += 2)
            CHECK_OK(MPIX_Pready(i, stream->side.request));
    stream->rounds++;
}

/* Starts rounds until none completes any more. Returns the most memory seen on the way. */
static long run_ahead(struct stream streams[], int count)
{
    long peak = 0;
    for (int pass = 0, moved = true; moved; pass++) {
        CHECK_MSG(pass <= 100 * AHEAD_MOST, "the sender does not stop");
        moved = false;
        for (int i = 0; test_rank == 0 && i < count; i++) {
            for (int done = true; done;) {
                CHECK_OK(MPIX_Test(&streams[i].side.request, &done, MPI_STATUS_IGNORE));
                if (done)
                    send_round(&streams[i]);
                CHECK(streams[i].rounds <= 2 * AHEAD_MOST);
                moved |= done;
            }
        }
        long memory = scale_memory();
        peak = memory > peak ? memory : peak;
        CHECK_OK(MPI_Bcast(&moved, 1, MPI_INT, 0, MPI_COMM_WORLD));
    }
    return peak;
}

static void catch_up(struct stream streams[], int count)
{
    int *rounds = scale_array(count, sizeof *rounds);
    for (int i = 0; i < count; i++)
        rounds[i] = streams[i].rounds;
    CHECK_OK(MPI_Bcast(rounds, count, MPI_INT, 0, MPI_COMM_WORLD));
    for (bool any = true; any;) {
        any = false;
        for (int i = 0; i < count; i++) {
            if (streams[i].rounds < rounds[i]) {
                memset(streams[i].side.buffer, TEST_BLANK, streams[i].side.size);
                side_start(&streams[i].side);
            }
        }
        for (int i = 0; i < count; i++) {
            CHECK_OK(MPIX_Wait(&streams[i].side.request, MPI_STATUS_IGNORE));
            if (streams[i].rounds < rounds[i]) {
                CHECK_PAYLOAD(streams[i].side.buffer, 0, streams[i].side.size, 1);
                streams[i].rounds++;
                any = true;
            }
        }
    }
    free(rounds);
}

/* Returns the growth beyond the requests' buffers. */
static long run(int count, int partitions, size_t size)
{
    struct stream *streams = scale_array(count, sizeof *streams);
    unsigned char *buffer = test_alloc(test_rank == 0 ? size : count * size);
    if (test_rank == 0)
        test_fill(buffer, 0, size, 1);

    long before = scale_memory(), growth = 0, both;
    int tag = side_new_tag();
    for (int i = 0; i < count; i++)
        streams[i].side =
            side_over(buffer + test_rank * i * size, partitions, size, tag, MPI_INFO_NULL);
    /* First before the pairs are linked, and then after. */
    for (int linked = 0; linked < 2; linked++) {
        long peak = run_ahead(streams, count) - before;
        growth = peak > growth ? peak : growth;
        catch_up(streams, count);
    }
    CHECK_OK(MPI_Allreduce(&growth, &both, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD));
    CHECK_MSG(both < STAGING_MOST + 2L * count * REQUEST_MOST,
              "the ranks took %ld bytes, this one %ld", both, growth);

    for (int i = 0; i < count; i++)
        CHECK_OK(MPIX_Request_free(&streams[i].side.request));
    test_free(buffer);
    free(streams);
    return growth;
}

static long messages_of_16_kib(int count)
{
    return run(count, 1, 16 * KIB);
}

static long messages_of_400_kib(int count)
{
    return run(count, 100, 400 * KIB);
}

static long messages_of_4_mib(int count)
{
    return run(count, 1, 4 * MIB);
}

static long one_message_in_mib(int size)
{
    return run(1, size * MIB / (16 * KIB), (size_t)size * MIB);
}

int main(int argc, char **argv)
{
    static const struct scale_case cases[] = {
        SCALE_CASE(messages_of_16_kib, 40000),
        SCALE_CASE(messages_of_400_kib, 1600),
        SCALE_CASE(messages_of_4_mib, 160),
        SCALE_CASE(one_message_in_mib, 640),
    };
    return scale_main(argc, argv, "growth in bytes", cases, TEST_COUNT(cases));
}
