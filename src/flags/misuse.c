/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns the misuse code in a control block into a failure of the request, with a message. */
#include "flags/misuse.h"

#include "base/util.h"

#include <partix/config.h>

static void fail_for_misuse(struct flag_state *state, uint64_t misuse)
{
    static const char *const causes[] = {
        [PARTIX_MARK_ON_RECEIVE] = "Pready was called on a receive",
        [PARTIX_POLL_ON_SEND] = "Parrived was called on a send",
        [PARTIX_OUT_OF_RANGE] = "the partition is out of range",
        [PARTIX_BAD_ARGUMENT] =
            "an argument is invalid: a range, a list or a count of contributors",
        [PARTIX_INACTIVE] = "the request is inactive",
        [PARTIX_MARKED_TWICE] = "the partition is marked twice in a round",
        [PARTIX_STARTED_TWICE] = "the request is started while it is active",
        [PARTIX_WRONG_ABI] =
            ("the call was compiled with the headers of another version of partix; "
             "recompile it with those of " PARTIX_VERSION)};
    enum partix_misuse cause = (enum partix_misuse)(misuse % 256);
    /* Acquires [finished] and [started]. */
    uint64_t finished = partix_acquire(&state->control->finished);
    uint64_t started = partix_acquire(&state->control->started);
    link_fail(&state->request->link, started - (started > finished), true, partix_result(cause),
              "misuse of a Prequest (partition or argument %d): %s", (int)(uint32_t)(misuse >> 8),
              cause >= PARTIX_MARK_ON_RECEIVE && cause <= PARTIX_WRONG_ABI ? causes[cause]
                                                                           : "unknown");
}

/* Acquires [misuse]. */
bool flags_check_failure(struct flag_state *state)
{
    uint64_t misuse = partix_acquire(&state->control->misuse);
    if (UNLIKELY(misuse) && !link_failed(&state->request->link))
        fail_for_misuse(state, misuse);
    return link_failed(&state->request->link);
}
