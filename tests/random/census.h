/* SPDX-License-Identifier: BSD-3-Clause */
/* The rounds that receivers have verified, by the route that they really took. */
#ifndef PARTIX_TEST_CENSUS_H
#define PARTIX_TEST_CENSUS_H

#include <partix.h>
#include <stdint.h>

void census_count(MPIX_Request request);

/* Collective. Prints a line for each route, and returns the sum. */
uint64_t census_print(void);

#endif
