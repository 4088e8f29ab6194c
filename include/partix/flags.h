/* SPDX-License-Identifier: BSD-3-Clause */
/* The flag protocol, written once for kernels and CPU threads. Not a public API. */
#ifndef PARTIX_FLAGS_H
#define PARTIX_FLAGS_H

#include <partix/arrival.h>
#include <partix/mark.h>
#include <partix/rounds.h>

#endif
