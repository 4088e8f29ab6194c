/* SPDX-License-Identifier: BSD-3-Clause */
/* Counts the calls that enter the emulator. The compiler calls these two hooks in each function of
 * the files that hold the driver's and the runtime's interfaces. */
#include "emulator.h"

static _Thread_local long depth, calls;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)function, (void)caller;
    calls += depth++ == 0;
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)function, (void)caller;
    depth--;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

long emulator_calls(void)
{
    return calls;
}
