/* SPDX-License-Identifier: BSD-3-Clause */
/* For functions that a test puts in place of a library's: tells partix's calls from the rest. */
#ifndef PARTIX_TEST_CALLER_H
#define PARTIX_TEST_CALLER_H

#include <stdbool.h>

#define CALLED_BY_PARTIX() is_partix_code(__builtin_return_address(0))

bool is_partix_code(const void *address);

#endif
