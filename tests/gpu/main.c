/* SPDX-License-Identifier: BSD-3-Clause */
/* All GPU tests are one program, because a process takes seconds to start CUDA. A case is named
 * group/[label,]size,sender,receiver, and a side memory:trigger:partitions. */
#include "pair.h"

int main(int argc, char **argv)
{
    runner_begin(argc, argv);
    run_copies();
    run_transfers();
    run_routes();
    run_loops();
    run_misuse();
    run_deadlocks();
    run_memory_kinds();
    run_endurance();
    return runner_end();
}
