/* SPDX-License-Identifier: BSD-3-Clause */
/* Stalls that a test cannot bring about: the peer answers, all is marked, and nothing arrives. */
#include "transport/transport.h"
#include "watchdog/stall.h"

struct transport transport;
struct settings settings;

/* Bit 0 of the tag says that this side is carrying, and bit 1 that the peer is. */
int main(void)
{
    for (int tag = 0; tag < 4; tag++) {
        struct stall stall = {.sends = true,
                              .peer = 1,
                              .tag = tag,
                              .route = "mapped",
                              .answered = true,
                              .ours = {.round = 2, .pending = true, .transferring = tag & 1},
                              .theirs = {.round = 2, .pending = true, .transferring = tag & 2}};
        stall_report(&stall, 0);
    }
    return 0;
}
