/* SPDX-License-Identifier: BSD-3-Clause */
/* The flag protocol: how Pready, Parrived and Pnext_round on a Prequest work through words in
 * memory. Kernels and CPU threads run the same code. Start reading at view.h. Not a public API. */
#ifndef PARTIX_DETAIL_FLAGS_H
#define PARTIX_DETAIL_FLAGS_H

#include <partix/detail/arrival.h>
#include <partix/detail/mark.h>
#include <partix/detail/rounds.h>

#endif
