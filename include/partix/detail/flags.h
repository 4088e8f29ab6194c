/* SPDX-License-Identifier: BSD-3-Clause */
/* The flag protocol, written once for kernels and CPU threads. Not a public API. */
#ifndef PARTIX_DETAIL_FLAGS_H
#define PARTIX_DETAIL_FLAGS_H

#include <partix/detail/arrival.h>
#include <partix/detail/mark.h>
#include <partix/detail/rounds.h>

#endif
