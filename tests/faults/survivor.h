/* SPDX-License-Identifier: BSD-3-Clause */
/* The positions in which a rank may be when it loses rank 0, and both ranks' ways there. */
#ifndef PARTIX_TEST_SURVIVOR_H
#define PARTIX_TEST_SURVIVOR_H

#include "support/side.h"

enum moment {
    BYSTANDER,      /* it has no request, and relies on the launcher to end it */
    UNMET,          /* the ranks have had no contact; the survivor inits after the loss */
    UNMATCHED,      /* the survivor has started, and rank 0 has no such request */
    BETWEEN_ROUNDS, /* the survivor starts after the loss */
    MID_ROUND,      /* half of the partitions are marked */
    STREAMING,      /* large rounds follow each other without a pause */
};

enum waiting { BY_WAIT, BY_TEST, BY_PARRIVED, BY_PREPARE, BY_PREQUEST };

struct stance {
    const char *name;
    bool sends;
    enum moment moment;
    enum waiting waiting;
};

const struct stance *stance_named(const char *name);

/* Leaves the note "ready", and returns once a call has reported the loss, with the request freed.
 * Rank 0 leaves the note "lost" as it goes. */
void survive(const struct stance *stance);

/* Rank 0's part up to the loss. The request is null if the stance has none on this side. */
struct side face_survivor(const struct stance *stance, int rank);

/* Rank 0's part of a STREAMING stance: finishes a round if it can, and then begins the next. */
void keep_streaming(struct side *side, uint64_t *round);

#endif
