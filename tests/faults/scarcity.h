/* SPDX-License-Identifier: BSD-3-Clause */
/* Stands between partix and the C library: fails the allocations that it is told to, and keeps an
 * account of the others. The MPI library's and UCX's are left alone. */
#ifndef PARTIX_TEST_SCARCITY_H
#define PARTIX_TEST_SCARCITY_H

#include <stdbool.h>

/* Fails the nth allocation from now, counted from 1; if `lasting`, all later ones too. */
void scarcity_begin(long nth, bool lasting);

/* Returns whether any allocation was failed. */
bool scarcity_end(void);

/* Fails the test if partix holds any memory or mapping, and says where it got them. */
void scarcity_check_all_freed(void);

#endif
