/* SPDX-License-Identifier: BSD-3-Clause */
/* One rank's end of a planned pair. It chooses its datatype, memory and calls by itself. */
#ifndef PARTIX_TEST_END_H
#define PARTIX_TEST_END_H

#include "random/plan.h"
#include "random/shape.h"
#include "support/side.h"

struct end {
    const struct pair *pair;
    bool sends;
    int partitions;
    struct rng rng;
    struct shape shape;
    unsigned char *allocation;
    unsigned char *buffer;
    api_request request;
    MPIX_Prequest prequest;
    bool had_prequest;
    int peer; /* In the pair's communicator. */
    int round;
};

/* Which of a round's partitions a call is about. */
enum stretch { WHOLE_ROUND, BEFORE_PAUSE, AFTER_PAUSE };

/* The caller has set pair, sends and peer. */
void end_init(struct end *end, MPI_Comm comm);
void end_free(struct end *end);

void end_start(struct end *end, int round);
void end_mark(struct end *end, enum stretch stretch);

/* Waits for some of the partitions that must arrive, and verifies them. */
void end_poll(struct end *end, enum stretch stretch);

/* Checks that the partitions that must not have arrived yet have not. */
void end_check_pause(const struct end *end);

/* After the round has completed: checks every byte and gap, and blanks the buffer. */
void end_check_round(struct end *end, const MPI_Status *status);

/* Without it, end_dawdle does nothing and no call starts threads. */
void end_set_lively(bool on);
void end_dawdle(struct rng *rng);

#endif
