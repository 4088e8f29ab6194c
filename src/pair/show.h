/* SPDX-License-Identifier: BSD-3-Clause */
/* The lines of PARTIX_SHOW_ROUTES. Without that setting these do nothing. */
#ifndef PARTIX_PAIR_SHOW_H
#define PARTIX_PAIR_SHOW_H

#include "pair/pair.h"
#include "route/choose.h"

/* The receiver's choice. */
void show_choice(const struct partix_request *request, enum route_kind kind,
                 const struct reasons *reasons);

/* What became of it, from either side. */
__attribute__((format(printf, 2, 3))) void show_change(const struct partix_request *request,
                                                       const char *format, ...);

#endif
