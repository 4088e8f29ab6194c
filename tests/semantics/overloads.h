/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef PARTIX_TEST_OVERLOADS_H
#define PARTIX_TEST_OVERLOADS_H

#include "support/side.h"

#include <sched.h>

/* One text for C, where _Generic picks the form, and for C++, where overloading does. */
#define ROUND_THROUGH(handle, side, seed)                                                          \
    do {                                                                                           \
        static const int list[] = {5, 3, 4};                                                       \
        side_start(side);                                                                          \
        if ((side)->sends) {                                                                       \
            test_fill((side)->buffer, 0, (side)->size, seed);                                      \
            CHECK_OK(MPIX_Pready(0, handle));                                                      \
            CHECK_OK(MPIX_Pready_range(1, 2, handle));                                             \
            CHECK_OK(MPIX_Pready_list(3, list, handle));                                           \
        }                                                                                          \
        for (int i = 0; !(side)->sends && i < 6; i++) {                                            \
            for (int flag = 0; !flag; sched_yield())                                               \
                CHECK_OK(MPIX_Parrived(handle, i, &flag));                                         \
            side_verify(side, i, seed);                                                            \
        }                                                                                          \
        side_finish(side, seed);                                                                   \
    } while (0)

static inline void round_through_each_handle(void)
{
    struct side side = side_pair(6, SIDE_MEDIUM);
    MPIX_Request request = native_request(side.request);
    const MPIX_Request constant = request; /* NOLINT(misc-misplaced-const): the handle is meant. */
    MPIX_Prequest prequest = MPIX_PREQUEST_NULL;
    CHECK_OK(MPIX_Prequest_create(request, &prequest));

    ROUND_THROUGH(request, &side, 0);
    ROUND_THROUGH(constant, &side, 1);
    ROUND_THROUGH(&request, &side, 2);
    ROUND_THROUGH(&constant, &side, 3);
    ROUND_THROUGH(prequest, &side, 4);

    CHECK_OK(MPIX_Prequest_free(&prequest));
    CHECK(!prequest.host);
    side_close(&side);
}

#endif
